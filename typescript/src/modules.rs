//! Imports and exports that name types. As in `tsc`, a name that is imported and never used as a
//! value is taken for a type, and a module that gives nothing but types is not loaded.

use std::collections::HashSet;

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::erase::{Eraser, is_type};

/// The names that the module itself shows to be types.
fn type_names<'a>(program: &Program<'a>) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    for statement in &program.body {
        let declaration = match statement {
            Statement::ImportDeclaration(import) => {
                let specifiers = import.specifiers.iter().flatten();
                let types = specifiers.filter(|it| is_type(statement) || is_marked_as_type(it));
                names.extend(types.map(|it| it.local().name.as_str()));
                continue;
            }
            Statement::ExportDeclaration(it) => Some(&it.declaration),
            _ => statement.as_declaration(),
        };
        let name = declaration.filter(|_| is_type(statement)).and_then(Declaration::id);
        names.extend(name.map(|it| it.name.as_str()));
    }
    names
}

fn is_marked_as_type(specifier: &ImportDeclarationSpecifier) -> bool {
    matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type())
}

impl<'a> Eraser<'a, '_> {
    pub fn erase_from_imports_and_exports(&mut self, program: &Program<'a>) {
        let types = &type_names(program) - &self.declared;
        let statements = || program.body.iter().filter(|it| !is_type(it));
        for statement in statements() {
            match statement {
                Statement::ExportNamedDeclaration(export) => {
                    let values = self.values_among(export.span, &export.specifiers, &types);
                    self.used.extend(values);
                }
                Statement::ExportFromDeclaration(export) => {
                    let values =
                        self.values_among(export.span, &export.specifiers, &HashSet::new());
                    let remains = export.specifiers.is_empty() || !values.is_empty();
                    self.imports.extend(remains.then_some(export.source.span));
                }
                Statement::ExportAllDeclaration(export) => self.imports.push(export.source.span),
                Statement::ExportDefaultDeclaration(export) => {
                    if let ExportDefaultDeclarationKind::Identifier(it) = &export.declaration
                        && types.contains(it.name.as_str())
                    {
                        self.remove(export.span);
                    }
                }
                _ => {}
            }
        }
        for statement in statements() {
            if let Statement::ImportDeclaration(import) = statement {
                self.erase_from_import(import);
            }
        }
    }

    /// Erases the others, or the whole export if there are only others.
    fn values_among(
        &mut self,
        export: Span,
        specifiers: &[ExportSpecifier<'a>],
        types: &HashSet<&str>,
    ) -> Vec<&'a str> {
        let mut values = Vec::new();
        for specifier in specifiers {
            let name = specifier.local.name().as_str();
            if specifier.export_kind.is_type() || types.contains(name) {
                self.blanks.blank_item(specifier.span);
            } else {
                values.push(name);
            }
        }
        if values.is_empty() && !specifiers.is_empty() {
            self.remove(export);
        }
        values
    }

    fn erase_from_import(&mut self, import: &ImportDeclaration<'a>) {
        let (types, values): (Vec<_>, Vec<_>) =
            import.specifiers.iter().flatten().partition(|it| {
                is_marked_as_type(it) || !self.used.contains(it.local().name.as_str())
            });
        if values.is_empty() && !types.is_empty() {
            return self.remove(import.span);
        }
        self.imports.push(import.source.span);
        // Without its `* as b`, `import a, * as b` would end in a comma.
        for it in types {
            if !matches!(it, ImportDeclarationSpecifier::ImportNamespaceSpecifier(_)) {
                self.blanks.blank_item(it.span());
            }
        }
    }
}

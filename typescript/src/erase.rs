//! Walks a module's code and blanks each piece of TypeScript, or says why it cannot.

use std::collections::HashSet;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use crate::Fault;
use crate::blanks::Blanks;

const MODIFIERS: [&str; 5] = ["override", "private", "protected", "public", "readonly"];

pub struct Eraser<'a, 's> {
    pub blanks: Blanks<'s>,
    /// The names that the remaining code reads, and those that it declares, in any scope.
    pub used: HashSet<&'a str>,
    pub declared: HashSet<&'a str>,
    /// The quoted specifier of each import that remains.
    pub imports: Vec<Span>,
    fault: Option<Fault>,
}

/// Whether nothing of it is left at run time.
pub fn is_type(statement: &Statement) -> bool {
    match statement {
        Statement::ExportDeclaration(it) => declares_type(&it.declaration),
        Statement::ExportDefaultDeclaration(it) => match &it.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(it) => it.body.is_none(),
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => true,
            _ => false,
        },
        Statement::ImportDeclaration(it) => it.import_kind.is_type(),
        Statement::ExportAllDeclaration(it) => it.export_kind.is_type(),
        Statement::ExportFromDeclaration(it) => it.export_kind.is_type(),
        Statement::ExportNamedDeclaration(it) => it.export_kind.is_type(),
        Statement::TSNamespaceExportDeclaration(_) => true,
        _ => statement.as_declaration().is_some_and(declares_type),
    }
}

fn declares_type(declaration: &Declaration) -> bool {
    match declaration {
        Declaration::VariableDeclaration(it) => it.declare,
        Declaration::FunctionDeclaration(it) => it.body.is_none(),
        Declaration::ClassDeclaration(it) => it.declare,
        Declaration::TSEnumDeclaration(it) => it.declare,
        Declaration::TSNamespaceDeclaration(it) => it.declare || holds_only_types(it),
        Declaration::TSImportEqualsDeclaration(it) => it.import_kind.is_type(),
        Declaration::TSTypeAliasDeclaration(_)
        | Declaration::TSInterfaceDeclaration(_)
        | Declaration::TSExternalModuleDeclaration(_)
        | Declaration::TSGlobalDeclaration(_) => true,
    }
}

fn holds_only_types(namespace: &TSNamespaceDeclaration) -> bool {
    match &namespace.body {
        TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => holds_only_types(inner),
        TSNamespaceDeclarationBody::TSModuleBlock(block) => block.body.iter().all(is_type),
    }
}

impl<'a, 's> Eraser<'a, 's> {
    pub fn new(blanks: Blanks<'s>) -> Self {
        let (used, declared, imports, fault) = Default::default();
        Self { blanks, used, declared, imports, fault }
    }

    pub fn erase(mut self, program: &Program<'a>) -> Result<(Blanks<'s>, Vec<Span>), Fault> {
        self.visit_statements(&program.body);
        self.erase_from_imports_and_exports(program);
        self.fault.map_or(Ok((self.blanks, self.imports)), Err)
    }

    /// A `;` stands in its place, so that the statements around it do not run together.
    pub fn remove(&mut self, span: Span) {
        self.blanks.blank(span);
        self.blanks.separate(span.end - 1);
    }

    fn refuse(&mut self, span: Span, what: &str, advice: &str) {
        let cause = format!("{what} is more than a type, and only types are erased: {advice}");
        self.fault.get_or_insert(Fault(span.start as usize, cause));
    }

    fn erase_around_key(&mut self, member: Span, key: &PropertyKey, is_marked: bool) {
        self.blanks.blank_words(Span::new(member.start, key.span().start), &MODIFIERS);
        self.blanks.separate(member.start);
        if is_marked {
            self.blanks.blank_mark(key.span().end, &['?', '!']);
        }
    }

    fn erase_after(&mut self, expression: &Expression<'a>, whole: Span) {
        self.visit_expression(expression);
        self.blanks.blank(Span::new(expression.span().end, whole.end));
    }
}

impl<'a> Visit<'a> for Eraser<'a, '_> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        if is_type(it) {
            return self.remove(it.span());
        }
        walk::walk_statement(self, it);
        self.blanks.separate(it.span().end - 1);
    }

    fn visit_class_element(&mut self, it: &ClassElement<'a>) {
        let is_declared = matches!(it, ClassElement::PropertyDefinition(it) if it.declare);
        if it.is_typescript_syntax() || is_declared {
            return self.remove(it.span());
        }
        walk::walk_class_element(self, it);
        match it {
            ClassElement::MethodDefinition(it) => {
                self.erase_around_key(it.span, &it.key, it.optional);
            }
            ClassElement::PropertyDefinition(it) => {
                self.erase_around_key(it.span, &it.key, it.optional || it.definite);
            }
            ClassElement::AccessorProperty(it) => self.refuse(it.span, "`accessor`", "use a field"),
            ClassElement::StaticBlock(_) | ClassElement::TSIndexSignature(_) => {}
        }
        self.blanks.separate(it.span().end - 1);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        walk::walk_class(self, it);
        if it.r#abstract {
            let head = it.span.source_text(self.blanks.masked).find("class").unwrap_or_default();
            self.blanks.blank_words(Span::sized(it.span.start, head as u32), &["abstract"]);
        }
        if let (Some(first), Some(last)) = (it.implements.first(), it.implements.last())
            && let Some(keyword) =
                self.blanks.masked[..first.span.start as usize].rfind("implements")
        {
            self.blanks.blank(Span::new(keyword as u32, last.span.end));
        }
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        walk::walk_arrow_function_expression(self, it);
        if let Some(generics) = &it.type_parameters {
            self.blanks.move_across_lines(it.params.span.start, generics.span.start);
        }
        if let Some(returned) = &it.return_type {
            self.blanks.move_across_lines(it.params.span.end - 1, returned.span.end - 1);
        }
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        if it.accessibility.is_some() || it.readonly || it.r#override {
            self.refuse(it.span, "a parameter property", "declare the field, and assign it");
        }
        if it.optional {
            self.blanks.blank_mark(it.pattern.span().end, &['?']);
        }
        walk::walk_formal_parameter(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if it.definite {
            self.blanks.blank_mark(it.id.span().end, &['!']);
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.used.insert(it.name.as_str());
    }

    fn visit_binding_identifier(&mut self, it: &BindingIdentifier<'a>) {
        self.declared.insert(it.name.as_str());
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        if let Expression::StringLiteral(specifier) = &it.source {
            self.imports.push(specifier.span);
        }
        walk::walk_import_expression(self, it);
    }

    // These two wait until all the names are known.
    fn visit_import_declaration(&mut self, _: &ImportDeclaration<'a>) {}

    fn visit_export_named_declaration(&mut self, _: &ExportNamedDeclaration<'a>) {}

    fn visit_ts_type_annotation(&mut self, it: &TSTypeAnnotation<'a>) {
        self.blanks.blank(it.span);
    }

    fn visit_ts_type_parameter_declaration(&mut self, it: &TSTypeParameterDeclaration<'a>) {
        self.blanks.blank(it.span);
    }

    fn visit_ts_type_parameter_instantiation(&mut self, it: &TSTypeParameterInstantiation<'a>) {
        self.blanks.blank(it.span);
    }

    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}

    fn visit_ts_this_parameter(&mut self, it: &TSThisParameter<'a>) {
        self.blanks.blank_item(it.span);
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.erase_after(&it.expression, it.span);
    }

    fn visit_ts_satisfies_expression(&mut self, it: &TSSatisfiesExpression<'a>) {
        self.erase_after(&it.expression, it.span);
    }

    fn visit_ts_non_null_expression(&mut self, it: &TSNonNullExpression<'a>) {
        self.erase_after(&it.expression, it.span);
    }

    fn visit_ts_type_assertion(&mut self, it: &TSTypeAssertion<'a>) {
        let cause = "an assertion in angle brackets cannot be erased: write `value as Type`";
        self.fault.get_or_insert(Fault(it.span.start as usize, cause.into()));
    }

    fn visit_ts_enum_declaration(&mut self, it: &TSEnumDeclaration<'a>) {
        self.refuse(it.span, "an enum", "use an object with `as const`");
    }

    fn visit_ts_namespace_declaration(&mut self, it: &TSNamespaceDeclaration<'a>) {
        self.refuse(it.span, "a namespace that holds values", "use a module or an object");
    }

    fn visit_ts_import_equals_declaration(&mut self, it: &TSImportEqualsDeclaration<'a>) {
        self.refuse(it.span, "`import … =`", "use `import … from` or `const`");
    }

    fn visit_ts_export_assignment(&mut self, it: &TSExportAssignment<'a>) {
        self.refuse(it.span, "`export =`", "use `export default`");
    }
}

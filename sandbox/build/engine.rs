//! Makes two changes to the compiled JavaScript engine.

use std::convert::Infallible;
use std::ops::Range;

use anyhow::{Result, ensure};
use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, Function, FunctionSection, Module, RefType,
    SectionId, TableSection, TableType,
};
use wasmparser::{CodeSectionReader, Element, FunctionSectionReader, Parser};

pub fn patched(mut wasm: Vec<u8>) -> Result<Vec<u8>> {
    let_init_repeat(&mut wasm)?;
    let mut module = Module::new();
    OwnTable.parse_core_module(&mut module, Parser::new(0), &wasm)?;
    Ok(module.finish())
}

/// `init` is the only export that runs promise jobs, which modules and `async` need, and it marks
/// itself as used. The snapshot spends that one use, so the mark is turned into a store of zero.
fn let_init_repeat(wasm: &mut [u8]) -> Result<()> {
    // i32.load8_u offset=16; local.set 9; local.get 4; i32.const 1; i32.store8 offset=16
    const MARK_USED: &[u8] = b"\x2d\x00\x10\x21\x09\x20\x04\x41\x01\x3a\x00\x10";
    const THE_ONE: usize = 8;
    let windows = wasm.windows(MARK_USED.len()).enumerate();
    let found: Vec<_> = windows.filter(|(_, code)| *code == MARK_USED).map(|(at, _)| at).collect();
    ensure!(found.len() == 1, "this is not the engine that the marking rules pin");
    wasm[found[0] + THE_ONE] = 0;
    Ok(())
}

/// Moves the engine's function pointers from the table that the linker shares to one of its own.
///
/// wasmtime fills an imported table for every instance, which is a quarter of a small job's time.
/// A table that the module defines, at a constant offset, it fills only as each slot is used.
/// The bindings stay in the shared table, so their slots hold new functions that call on into it.
struct OwnTable;

const SHARED_TABLE: u32 = 0;
const OWN_TABLE: u32 = 1;
/// The linker leaves slot 0 null, then places the engine's 735, then one for each host function.
const ENGINE_SLOTS: Range<i32> = 1..736;
const BINDING_SLOTS: Range<i32> = ENGINE_SLOTS.end..ENGINE_SLOTS.end + 8;
/// The engine's index for the type of a binding, `(i32) -> ()`.
const BINDING_TYPE: u32 = 6;
/// How many functions the engine imports and defines.
const ENGINE_FUNCTIONS: u32 = 35 + 1585;

type Reencoded<T = ()> = Result<T, Error<Infallible>>;

impl Reencode for OwnTable {
    type Error = Infallible;

    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        after: Option<SectionId>,
        _: Option<SectionId>,
    ) -> Reencoded {
        if after == Some(SectionId::Function) {
            module.section(TableSection::new().table(TableType {
                element_type: RefType::FUNCREF,
                minimum: BINDING_SLOTS.end as u64,
                maximum: Some(BINDING_SLOTS.end as u64),
                table64: false,
                shared: false,
            }));
        }
        Ok(())
    }

    fn table_index(&mut self, _: u32) -> Reencoded<u32> {
        Ok(OWN_TABLE)
    }

    fn parse_element(&mut self, elements: &mut ElementSection, element: Element) -> Reencoded {
        let mut place = |slots: Range<i32>, functions| {
            elements.active(Some(OWN_TABLE), &ConstExpr::i32_const(slots.start), functions);
        };
        place(ENGINE_SLOTS, self.element_items(element.items)?);
        place(
            BINDING_SLOTS,
            Elements::Functions((ENGINE_FUNCTIONS..).take(BINDING_SLOTS.len()).collect()),
        );
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader,
    ) -> Reencoded {
        utils::parse_function_section(self, functions, section)?;
        for _ in BINDING_SLOTS {
            functions.function(BINDING_TYPE);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader,
    ) -> Reencoded {
        utils::parse_code_section(self, code, section)?;
        for slot in BINDING_SLOTS {
            let mut forward = Function::new([]);
            forward
                .instructions()
                .local_get(0)
                .i32_const(slot)
                .call_indirect(SHARED_TABLE, BINDING_TYPE)
                .end();
            code.function(&forward);
        }
        Ok(())
    }
}

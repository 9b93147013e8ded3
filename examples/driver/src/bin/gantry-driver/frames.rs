//! Follows the recipes of a side exit, and reads what they write as an interpreter would.

use gantry_bytecode::{ENV_WORDS, Value, frame_flags};
use gantry_driver::ToyVm;
use gantry_hir::{Control, Place};
use gantry_lower::{ExitRecord, ExitTable, Recipe};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

pub struct Frame {
    label: String,
    pc: u64,
    receiver: Value,
    locals: Vec<(String, Value)>,
    operands: Vec<Value>,
}

impl Display for Frame {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} at pc {}: self={:?}", self.label, self.pc, self.receiver)?;
        self.locals.iter().try_for_each(|(name, value)| write!(f, " {name}={value:?}"))?;
        write!(f, ", operands {:?}", self.operands)
    }
}

/// The frames of an exit, outermost first. The code must have pushed none itself, so that the exit writes every word.
pub fn rebuild(vm: &ToyVm, table: &ExitTable, record: &ExitRecord, receiver: Value, slots: &[u64]) -> Vec<Frame> {
    let stores = table.writes(record).flat_map(|group| &group.stores);
    let words: BTreeMap<_, _> = stores.map(|&(place, recipe)| (place, make(table, recipe, receiver, slots))).collect();
    (1..=record.depth).map(|depth| read_frame(vm, &words, depth)).collect()
}

fn make(table: &ExitTable, recipe: u32, receiver: Value, slots: &[u64]) -> u64 {
    let part = |recipe| make(table, recipe, receiver, slots);
    match table.recipes[recipe as usize] {
        Recipe::Word(word) => word,
        Recipe::Slot(slot) => slots[slot as usize],
        Recipe::Receiver => receiver.0,
        // The driver passes no method entry and no block.
        Recipe::Method | Recipe::Link => 0,
        Recipe::Flags => frame_flags::METHOD,
        // These frames are only read, so their stack may as well start at address zero.
        Recipe::StackAddress { offset, tag } => 8 * u64::from(offset) + u64::from(tag),
        Recipe::BoxBool(truth) => Value::boolean(part(truth) != 0).0,
        Recipe::BoxFloat(bits) => Value::flonum(f64::from_bits(part(bits))).expect("the toy VM has no heap").0,
        ref other => unimplemented!("the toy VM has neither blocks nor a heap for {other:?}"),
    }
}

fn read_frame(vm: &ToyVm, words: &BTreeMap<Place, u64>, depth: u16) -> Frame {
    let control = |word| words[&Place::Control { depth, word }];
    let slot = |index| Value(words[&Place::Stack(index)]);
    let method = vm.method_of(Value(control(Control::Iseq)));
    let [env, sp] = [Control::Env, Control::Sp].map(|word| (control(word) / 8) as u32);
    let first_local = env + 1 - ENV_WORDS - method.iseq.locals;
    Frame {
        label: method.iseq.label.clone(),
        pc: (control(Control::Pc) - method.iseq.code_address) / 8,
        receiver: Value(control(Control::Receiver)),
        locals: method.locals.iter().cloned().zip((first_local..).map(slot)).collect(),
        operands: (env + 1..sp).map(slot).collect(),
    }
}

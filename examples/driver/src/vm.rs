//! Answers the compiler's questions about a toy program. Nothing in one ever changes, so no answer is an assumption.

use crate::assembler::{ToyMethod, assemble};
use crate::names::Names;
use anyhow::Result;
use gantry_bytecode::*;
use gantry_stats::{Counter, SendFallback, Snapshot, Total};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct ToyVm {
    names: Names,
    methods: Vec<ToyMethod>,
    /// Whether code compiled from now on counts events. Such code must not outlive the VM.
    pub counts_events: bool,
    /// Boxed, because compiled code holds their addresses.
    counters: RefCell<BTreeMap<Counter, Box<Cell<u64>>>>,
}

impl ToyVm {
    pub fn new(source: &str) -> Result<Self> {
        let names = Names::default();
        let methods = assemble(source, &names)?;
        Ok(Self { names, methods, counts_events: false, counters: RefCell::default() })
    }

    pub fn method_named(&self, label: &str) -> Option<&ToyMethod> {
        self.methods.iter().find(|method| method.iseq.label == label)
    }

    pub fn method_of(&self, iseq: Value) -> &ToyMethod {
        self.methods.iter().find(|method| method.iseq.handle == iseq).expect("an iseq of this program")
    }

    pub fn count(&self, counter: impl Into<Counter>, amount: u64) {
        self.counters.borrow_mut().entry(counter.into()).or_default().update(|count| count + amount);
    }

    pub fn stats(&self) -> Snapshot {
        let mut snapshot = Snapshot::new();
        self.counters.borrow().iter().for_each(|(counter, count)| snapshot.add(counter.key(), count.get()));
        snapshot
    }
}

/// Questions that only arise from what the assembler cannot express.
macro_rules! never_asked {
    ($($feature:literal { $($name:ident($($param:ty),*) -> $result:ty;)* })*) => {
        $($(fn $name(&self, $(_: $param),*) -> $result {
            unimplemented!("toy programs have no {}", $feature)
        })*)*
    };
}

impl Vm for ToyVm {
    fn iseq(&self, handle: Value) -> Arc<Iseq> {
        self.method_of(handle).iseq.clone()
    }

    fn profile(&self, iseq: Value) -> Arc<Profile> {
        self.method_of(iseq).profile.clone()
    }

    fn assume_env_stays(&self, _: Value) {}

    fn core(&self, object: Core) -> Value {
        self.names.class(&format!("{object:?}"))
    }

    fn intern(&self, name: &str) -> Id {
        self.names.intern(name)
    }

    fn embed(&self, value: Value) -> (Kinds, Value) {
        // Classes are the only heap objects that the compiler gets to see.
        let kind = value.immediate_kind().unwrap_or(Kinds::MODULE);
        (kind, self.names.class_of(kind).unwrap_or(Value::FALSE))
    }

    fn float_value(&self, float: Value) -> f64 {
        float.as_flonum().expect("toy literals are immediates")
    }

    fn class_is_stable(&self, _: Value) -> bool {
        true
    }

    fn find_method(&self, class: Value, name: Id, _: Option<usize>) -> Method {
        let label = format!("{}#{}", self.names.class_name(class), self.names.text(name));
        let defined = self.method_named(label.strip_prefix("Object#").unwrap_or(&label));
        let builtin = gantry_hir::builtin_names().position(|builtin| builtin == label).filter(|_| defined.is_none());
        let (entry, body) = match (defined, builtin) {
            // An iseq doubles as its own method entry.
            (Some(ToyMethod { iseq, .. }), _) => (iseq.handle, MethodBody::Ruby { iseq: iseq.handle, scope: class }),
            (None, Some(_)) => (Value::FALSE, MethodBody::Other),
            (None, None) => (Value::FALSE, MethodBody::Undefined),
        };
        let builtin = builtin.map(|index| index as u16);
        Method { entry, body, visibility: Visibility::Public, original_name: name, owner: class, builtin }
    }

    fn operator_is_intact(&self, _: &Insn, _: Core) -> bool {
        true
    }

    fn is_single_ractor(&self) -> bool {
        true
    }

    fn warns_about_unused_blocks(&self) -> bool {
        false
    }

    /// These addresses tell callees apart, but code that uses them cannot be run.
    fn callee(&self, iseq: Value, _: u32, _: Value, _: u64) -> Callee {
        Callee { descriptor: iseq.0 + 8, code_slot: iseq.0 + 16 }
    }

    fn dispatch_site(&self, site: Site, _: &Insn, _: SendFallback, _: Option<Counter>) -> u64 {
        site.iseq.0 + u64::from(site.pc)
    }

    fn counter(&self, event: Event<'_>) -> Option<u64> {
        let (Event::Total(counter) | Event::At(counter, _)) = event else { return None };
        self.counts_events.then(|| self.counters.borrow_mut().entry(counter).or_default().as_ptr() as u64)
    }

    fn note_inlined(&self, _: &Iseq, _: Site, _: bool) {
        if self.counts_events {
            self.count(Total::InlinedCalls, 1);
        }
    }

    never_asked! {
        "blocks" {
            twin(&str, Method, Site, bool) -> Option<Arc<Iseq>>;
        }
        "primitives" {
            primitive(u64) -> Primitive;
        }
        "`case`" {
            case_table(Value) -> Vec<(Value, u32)>;
        }
        "symbols" {
            symbol(Id) -> Value;
            symbol_name(Value) -> Id;
        }
        "heap literals" {
            key_hash(Value) -> Option<u64>;
            literal_pairs(Value) -> Vec<Value>;
            frozen_elements(Value) -> Option<Vec<Value>>;
            range_bounds(Value) -> (Value, Value, bool);
            plain_global(Id) -> Option<u64>;
            once_value(u64) -> Option<Value>;
        }
        "inheritance" {
            class_info(Value) -> ClassInfo;
            inherits(Value, Value) -> Option<bool>;
            find_super_method(Value, Option<Value>) -> Option<(Method, Method)>;
        }
        "instance variables" {
            struct_layout(Value) -> Option<gantry_bytecode::StructLayout>;
            has_plain_new(Value) -> bool;
            initial_shape(Value) -> Option<u32>;
            shape(u32) -> Shape;
            ivar_index(u32, Id) -> Option<u32>;
            shape_with_ivar(Value, u32, Id) -> u32;
        }
        "constants" {
            constant(u64) -> Option<Constant>;
        }
    }
}

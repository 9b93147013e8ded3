//! Answers the compiler's questions from the live VM, and records what the answers depend on.

use crate::assumptions::Assumption;
use crate::jit::jit;
use crate::runtime::{DispatchSite, operators};
use crate::unit::{Entry, Unit};
use crate::version::Records;
use crate::{stats, twins};
use gantry_bytecode::*;
use gantry_cruby::{Global, IseqRef, MethodEntry, api, class_of, kind_of};
use gantry_stats::{CompileError, Counter, SendFallback, Total};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub struct Oracle<'a> {
    name: &'a str,
    entry: &'a Rc<Entry>,
    iseqs: RefCell<FxHashMap<Value, Arc<Iseq>>>,
    objects: RefCell<FxHashSet<Value>>,
    assumptions: RefCell<FxHashSet<Assumption>>,
    records: RefCell<Records>,
    is_out_of_memory: Cell<bool>,
}

type Dependencies = (Box<[Cell<Value>]>, Box<[Assumption]>, Records);

impl<'a> Oracle<'a> {
    pub fn new(name: &'a str, entry: &'a Rc<Entry>) -> Self {
        let assumptions = FxHashSet::from_iter([Assumption::World]).into();
        Self {
            name,
            entry,
            iseqs: Default::default(),
            objects: Default::default(),
            assumptions,
            records: Default::default(),
            is_out_of_memory: false.into(),
        }
    }

    pub fn finish(self) -> Result<Dependencies, CompileError> {
        if self.is_out_of_memory.get() {
            return Err(CompileError::OutOfMemory);
        }
        // Some of the VM's caches are weak, and still name dead objects until the collector has swept.
        if self.objects.borrow().iter().any(|&object| api::rb_objspace_garbage_object_p(object) != 0) {
            return Err(CompileError::Collected);
        }
        Ok((
            self.objects.take().into_iter().map(Cell::new).collect(),
            self.assumptions.take().into_iter().collect(),
            self.records.take(),
        ))
    }

    fn retain(&self, object: Value) -> Value {
        if object.is_heap() {
            self.objects.borrow_mut().insert(object);
        }
        object
    }

    fn assume(&self, assumption: Assumption) {
        self.assumptions.borrow_mut().insert(assumption);
    }

    fn found(&self, entry: MethodEntry) -> MethodEntry {
        self.assume(Assumption::Method(self.retain(entry.0)));
        entry
    }

    /// `found` gives the visibility; the body is that of whatever it stands for.
    fn describe(&self, found: MethodEntry, argc: Option<usize>) -> Method {
        let mut entry = found;
        while let Some((next, was_searched)) = entry.forwarded() {
            entry = if was_searched { self.found(next) } else { next };
        }
        let is_traced = || entry.iseq().is_some_and(|iseq| self.iseq(iseq.0).is_traced);
        let builtin = entry.serial().and_then(|serial| jit().builtins.get(&serial).copied()).filter(|_| !is_traced());
        // Each Data class has its own entry for this function.
        let is_data_new = entry.body() == MethodBody::C { function: api::Symbol::rb_data_s_new.address(), arity: -1 };
        let builtin = builtin.or_else(|| {
            is_data_new
                .then(|| gantry_hir::builtin_names().position(|name| name == "Data.new"))?
                .map(|index| index as u16)
        });
        let entry = argc.filter(|_| entry == found).map_or(entry, |argc| entry.for_plain_call(argc));
        let is_plain_owner = kind_of(found.defined_class()) == Kinds::MODULE;
        Method {
            entry: self.retain(entry.0),
            body: entry.body(),
            visibility: found.visibility(),
            original_name: entry.original_name(),
            owner: if is_plain_owner {
                found.defined_class()
            } else if entry == found {
                found.owner()
            } else {
                Value::FALSE
            },
            builtin,
        }
    }
}

impl Vm for Oracle<'_> {
    fn iseq(&self, handle: Value) -> Arc<Iseq> {
        self.iseqs.borrow_mut().entry(self.retain(handle)).or_insert_with(|| Arc::new(IseqRef(handle).decode())).clone()
    }

    fn profile(&self, iseq: Value) -> Arc<Profile> {
        Unit::profile_of(IseqRef(iseq))
    }

    fn assume_env_stays(&self, iseq: Value) {
        self.assume(Assumption::EnvStays(iseq));
    }

    fn twin(&self, name: &str, method: Method, site: Site, yields_to_symbol: bool) -> Option<Arc<Iseq>> {
        let twin = jit().twins.as_ref()?.find(name, method, (IseqRef(site.iseq), site.pc), yields_to_symbol)?.0;
        self.records.borrow_mut().twins.push(twin);
        let twin = self.iseq(twin);
        if yields_to_symbol {
            twins::link_symbol_yields(&twin);
        }
        Some(twin)
    }

    fn primitive(&self, operand: u64) -> Primitive {
        gantry_cruby::primitive(operand)
    }

    fn case_table(&self, table: Value) -> Vec<(Value, u32)> {
        let pairs = self.literal_pairs(table);
        pairs.chunks(2).filter_map(|pair| Some((pair[0], pair[1].as_fixnum()? as u32))).collect()
    }

    fn literal_pairs(&self, hash: Value) -> Vec<Value> {
        let next = |(place, _): &(usize, _)| gantry_cruby::next_entry(hash, place + 1);
        std::iter::successors(gantry_cruby::next_entry(hash, 0), next).flat_map(|(_, pair)| pair).collect()
    }

    fn core(&self, object: Core) -> Value {
        gantry_cruby::core(object)
    }

    fn intern(&self, name: &str) -> Id {
        gantry_cruby::intern(name)
    }

    fn symbol(&self, name: Id) -> Value {
        self.retain(api::rb_id2sym(name))
    }

    fn symbol_name(&self, symbol: Value) -> Id {
        api::rb_sym2id(symbol)
    }

    fn embed(&self, value: Value) -> (Kinds, Value) {
        let is_visible = gantry_cruby::is_visible(self.retain(value));
        (kind_of(value), if is_visible { self.retain(class_of(value)) } else { Value::FALSE })
    }

    fn key_hash(&self, key: Value) -> Option<u64> {
        let is_fixed = kind_of(key) != Kinds::STRING || gantry_cruby::flags(key) & gantry_cruby::FROZEN != 0;
        (is_fixed && gantry_cruby::is_plain_key(key)).then(|| gantry_cruby::hash_code(key))
    }

    fn float_value(&self, float: Value) -> f64 {
        gantry_cruby::float_value(float)
    }

    fn frozen_elements(&self, array: Value) -> Option<Vec<Value>> {
        (gantry_cruby::flags(array) & gantry_cruby::FROZEN != 0).then(|| gantry_cruby::elements(array).to_vec())
    }

    fn range_bounds(&self, range: Value) -> (Value, Value, bool) {
        gantry_cruby::range_bounds(range)
    }

    fn plain_global(&self, name: Id) -> Option<u64> {
        let global = self.is_single_ractor().then(|| Global::find(name))??;
        global.get().map(|_| global.0)
    }

    fn once_value(&self, cache: u64) -> Option<Value> {
        gantry_cruby::once_value(cache)
    }

    fn class_info(&self, class: Value) -> ClassInfo {
        let info = gantry_cruby::class_info(class);
        info.attached.map(|object| self.retain(object));
        info
    }

    fn class_is_stable(&self, class: Value) -> bool {
        // Without telling, `IO#reopen` changes a class, a Ractor that takes an object does, and a singleton class gets
        // its own when it first needs one.
        let inherits = |ancestor: api::Symbol| api::rb_class_inherited_p(class, ancestor.value()) == Value::TRUE;
        let is_stable = match gantry_cruby::class_info(class).attached {
            _ if inherits(api::Symbol::rb_cIO) => false,
            Some(object) if kind_of(object) == Kinds::MODULE => !gantry_cruby::is_singleton_class(object),
            _ => {
                self.is_single_ractor()
                    && !inherits(api::Symbol::rb_cClass)
                    && jit().assumptions.borrow().is_stable(class)
            }
        };
        if is_stable {
            self.assume(Assumption::StableClass(self.retain(class)));
        }
        is_stable
    }

    fn inherits(&self, class: Value, ancestor: Value) -> Option<bool> {
        let inherits = api::rb_class_inherited_p(class, self.retain(ancestor)) == Value::TRUE;
        // A module may be included later.
        (inherits || gantry_cruby::class_info(ancestor).depth.is_some()).then_some(inherits)
    }

    fn initial_shape(&self, class: Value) -> Option<u32> {
        gantry_cruby::initial_shape(self.retain(class))
    }

    fn struct_layout(&self, class: Value) -> Option<StructLayout> {
        gantry_cruby::struct_layout(self.retain(class))
    }

    fn shape(&self, shape: u32) -> Shape {
        gantry_cruby::shape(shape)
    }

    fn ivar_index(&self, shape: u32, name: Id) -> Option<u32> {
        gantry_cruby::ivar_index(shape, name)
    }

    fn shape_with_ivar(&self, class: Value, shape: u32, name: Id) -> u32 {
        api::rb_shape_transition_add_ivar_no_warnings(api::rb_class_real(class), shape, name)
    }

    fn find_method(&self, class: Value, name: Id, argc: Option<usize>) -> Method {
        self.describe(self.found(MethodEntry::find(self.retain(class), name)), argc)
    }

    fn has_plain_new(&self, class: Value) -> bool {
        let function = api::Symbol::rb_class_new_instance_pass_kw.address();
        let entry = self.found(MethodEntry::find(self.embed(class).1, self.intern("new")));
        entry.body() == MethodBody::C { function, arity: -1 }
    }

    fn find_super_method(&self, current: Value, class: Option<Value>) -> Option<(Method, Method)> {
        let current = MethodEntry(self.retain(current));
        let next = current
            .super_class()
            .filter(|_| class.is_none_or(|class| api::rb_class_inherited_p(class, current.owner()) == Value::TRUE))?;
        let target = self.describe(self.found(MethodEntry::find(self.retain(next), current.original_name())), None);
        (target.body != MethodBody::Undefined).then(|| (self.describe(current, None), target))
    }

    fn constant(&self, cache: u64) -> Option<Constant> {
        let (constant, is_shareable, names) = gantry_cruby::constant_cache(cache)?;
        names.into_iter().for_each(|name| self.assume(Assumption::Constant(name)));
        constant.scope.map(|scope| self.retain(scope));
        (is_shareable || self.is_single_ractor()).then_some(constant)
    }

    fn operator_is_intact(&self, insn: &Insn, class: Core) -> bool {
        self.assume(Assumption::Operators);
        operators::is_intact(insn.opcode, insn.operands[1], class)
    }

    fn is_single_ractor(&self) -> bool {
        !jit().code.borrow().has_parallel_threads()
    }

    fn warns_about_unused_blocks(&self) -> bool {
        gantry_cruby::warns_about_unused_blocks()
    }

    fn callee(&self, iseq: Value, pc: u32, method: Value, flags: u64) -> Callee {
        let start = Start::Call { pc, has_receiver_slot: frame_flags::has_receiver_slot(flags) };
        let Some(entry) = Unit::ensure(IseqRef(self.retain(iseq))).and_then(|unit| unit.entry(start)) else {
            self.is_out_of_memory.set(true);
            return Callee { descriptor: 0, code_slot: 0 };
        };
        let descriptor = Box::new(entry.descriptor(self.retain(method), flags));
        let callee = Callee { descriptor: (&raw const *descriptor) as u64, code_slot: entry.code.as_ptr() as u64 };
        self.records.borrow_mut().descriptors.push(descriptor);
        callee
    }

    fn dispatch_site(&self, site: Site, insn: &Insn, reason: SendFallback, detail: Option<Counter>) -> u64 {
        let record = Box::new(DispatchSite::new(self.entry, site, insn, reason, detail));
        let address = (&raw const *record) as u64;
        self.records.borrow_mut().dispatch_sites.push(record);
        address
    }

    fn counter(&self, event: Event<'_>) -> Option<u64> {
        stats::slot(event).map(|slot| slot.as_ptr() as u64)
    }

    fn note_inlined(&self, callee: &Iseq, site: Site, is_split: bool) {
        stats::add(Total::InlinedCalls, 1);
        stats::note_inlined(callee, self.name, site, is_split);
    }
}

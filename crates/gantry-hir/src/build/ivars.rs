//! Instance variables, by shape.

use super::Builder;
use super::cases::{Cases, Miss};
use crate::*;
use gantry_bytecode::{Event, Id, Kinds, Receiver, Value};
use gantry_stats::{ExitReason, IvarFallback, Total};

/// Where objects of some shapes keep a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Absent,
    Present {
        index: u32,
        holder: Holder,
    },
    /// A write moves a plain object to shape `to`.
    Added {
        from: u32,
        to: u32,
    },
    /// In a table, or about to be added to another than a plain object.
    ByName,
    Unusual,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Embedded,
    Grown,
    Module,
    Generic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    /// `defined?`, with the string that it gives.
    Test(Value),
    Write(Val),
}

impl Builder<'_> {
    fn slot(&self, seen: Receiver, name: Id, access: Access) -> Slot {
        let shape = self.vm.shape(seen.shape);
        let is_write = matches!(access, Access::Write(_));
        let holder = match seen.kind {
            Kinds::OBJECT if shape.is_embedded() => Holder::Embedded,
            Kinds::OBJECT => Holder::Grown,
            _ if !self.vm.is_single_ractor() => return Slot::Unusual,
            Kinds::MODULE => Holder::Module,
            _ => Holder::Generic,
        };
        if seen.kind.within(Kinds::IMMEDIATE) && !is_write {
            return Slot::Absent;
        }
        if is_write && (shape.is_frozen || seen.kind.within(Kinds::IMMEDIATE)) {
            return Slot::Unusual;
        }
        if shape.is_complex {
            return if self.vm.is_single_ractor() { Slot::ByName } else { Slot::Unusual };
        }
        match self.vm.ivar_index(seen.shape, name) {
            Some(index) => Slot::Present { index, holder },
            None if !is_write => Slot::Absent,
            None if seen.kind != Kinds::OBJECT => Slot::ByName,
            None => match self.vm.shape_with_ivar(seen.class, seen.shape, name) {
                to if self.vm.shape(to).is_complex => Slot::Unusual,
                to => Slot::Added { from: seen.shape, to },
            },
        }
    }

    /// Accesses a variable of `object` and finishes the instruction. Only profiled receivers of `classes` count.
    pub(super) fn access_ivar(
        &mut self,
        object: Val,
        classes: &[Value],
        name: Id,
        access: Access,
        finish: &dyn Fn(&mut Self, Val),
    ) {
        if let Some(result) = self.access_fresh_ivar(object, name, access) {
            return finish(self, result);
        }
        let Some(profile) = self.site_profile() else {
            return if self.lacks_samples(ExitReason::GuardShape) {
                self.exit(ExitReason::GuardShape)
            } else {
                self.defer()
            };
        };
        let relevant = |seen: &Receiver| classes.is_empty() || classes.contains(&seen.class);
        let with_slot = |seen: Receiver| (seen.shape, seen.kind, self.slot(seen, name, access));
        let mut cases = Cases::from_profile(&profile.receivers, |seen| Some(seen).filter(relevant).map(with_slot));
        if cases.list.is_empty() && profile.receivers.dropped == 0 && !self.has_failed(ExitReason::GuardShape) {
            // The profile is shared with other callers, and has yet to see this one's objects.
            return self.exit(ExitReason::GuardShape);
        }
        cases.is_incomplete |= cases.list.is_empty();
        let test = |b: &mut Self, group: &Vec<(u32, Kinds, Slot)>| {
            let is_immediate = |kind: Kinds| kind.within(Kinds::IMMEDIATE);
            let test = |&(shape, kind, _): &_| {
                b.emit(if is_immediate(kind) { Op::IsKind(kind) } else { Op::HasShape(shape) }, &[object])
            };
            let tests = group.iter().map(test).collect();
            let others = if group.iter().any(|&(_, kind, _)| is_immediate(kind)) { Kinds::ANY } else { Kinds::HEAP };
            let is_plain = group.iter().all(|&(shape, ..)| b.vm.shape(shape).is_plain_object());
            (b.any_of(tests), Type::of(if is_plain { Kinds::OBJECT } else { others }))
        };
        let cases = cases.merged(|&(.., slot)| Some(slot));
        self.split(object, cases, (ExitReason::GuardShape, Miss::Exits), test, |b, group| {
            match b.access_slot(object, name, group[0].2, access) {
                Some(result) => finish(b, result),
                None => b.defer(),
            }
        });
    }

    fn access_fresh_ivar(&mut self, object: Val, name: Id, access: Access) -> Option<Val> {
        let insn = self.fresh_insn(object)?;
        let Op::NewObject { class, mut shape, capacity } = insn.op else { return None };
        let (mut fields, index) = (insn.args.to_vec(), self.vm.ivar_index(shape, name));
        let value = match (access, index) {
            (Access::Read | Access::Test(_), None) => return Some(self.nil()),
            (Access::Read, Some(index)) => return Some(fields[index as usize]),
            (Access::Test(description), _) => return Some(self.constant(description)),
            (Access::Write(value), _) => Some(value).filter(|&value| self.f.origin(value) != self.f.origin(object))?,
        };
        if let Some(index) = index {
            fields[index as usize] = value;
        } else {
            shape = self.vm.shape_with_ivar(class, shape, name);
            fields.push(value);
        }
        if fields.len() > capacity as usize || self.vm.shape(shape).is_complex {
            return None;
        }
        self.reallocate(object, Op::NewObject { class, shape, capacity }, &fields);
        Some(value)
    }

    fn access_slot(&mut self, object: Val, name: Id, slot: Slot, access: Access) -> Option<Val> {
        Some(match (slot, access) {
            (Slot::Absent, _) => self.nil(),
            (Slot::Present { .. }, Access::Test(description)) => self.constant(description),
            (Slot::Present { index, holder }, _) => self.access_field(object, name, index, holder, access),
            (Slot::Added { from, to }, Access::Write(_)) => {
                let (before, after) = (self.vm.shape(from), self.vm.shape(to));
                if after.capacity > before.capacity {
                    let capacities = [before.capacity, after.capacity].map(|capacity| self.word(capacity.into()));
                    self.helper(Helper::GrowFields, &[object, capacities[0], capacities[1]]);
                }
                let holder = if after.is_embedded() { Holder::Embedded } else { Holder::Grown };
                let value = self.access_field(object, name, self.vm.ivar_index(to, name)?, holder, access);
                let shape = self.word(to.into());
                self.emit(Op::Store(Field::Shape), &[object, shape]);
                value
            }
            (Slot::ByName, _) => self.access_ivar_by_name(object, name, access),
            _ => return None,
        })
    }

    fn access_field(&mut self, object: Val, name: Id, index: u32, holder: Holder, access: Access) -> Val {
        // Classes and core objects can have the same shape.
        if matches!(holder, Holder::Module | Holder::Generic) {
            let is_module = self.is_kind(object, Kinds::MODULE);
            let checked =
                self.check_value(is_module, holder == Holder::Module, ExitReason::GuardShape, object, Type::ANY);
            self.adopt(checked);
        }
        let id = self.word(name.0);
        let owner = match holder {
            Holder::Embedded | Holder::Grown => object,
            Holder::Module => self.emit(Op::Load(Field::ClassFields), &[object]),
            Holder::Generic => self.helper(Helper::GenericFields, &[object, id]),
        };
        let base = match holder {
            Holder::Embedded => object,
            Holder::Grown => self.emit(Op::Storage(Container::GrownObject), &[object]),
            Holder::Module | Holder::Generic => self.emit(Op::Storage(Container::Fields), &[owner]),
        };
        self.access_word(owner, base, Field::Ivar { name, index, is_embedded: holder == Holder::Embedded }, access)
    }

    /// Reads or writes a field that belongs to `owner`.
    pub(super) fn access_word(&mut self, owner: Val, base: Val, field: Field, access: Access) -> Val {
        let Access::Write(value) = access else { return self.emit(Op::Load(field), &[base]) };
        self.emit(Op::Store(field), &[base, value]);
        self.emit(Op::Barrier, &[owner, value]);
        value
    }

    fn access_ivar_by_name(&mut self, object: Val, name: Id, access: Access) -> Val {
        let id = self.word(name.0);
        if let Access::Write(value) = access {
            let stored = self.helper(Helper::IvarSet, &[object, id, value]);
            self.expect_result(stored, Kinds::ANY);
            return value;
        }
        let Access::Test(description) = access else { return self.helper(Helper::IvarGet, &[object, id]) };
        let is_defined = self.helper(Helper::IvarDefined, &[object, id]);
        let choices = [self.is_kind(is_defined, Kinds::TRUTHY), self.constant(description), self.nil()];
        self.emit(Op::Select, &choices)
    }

    /// `getinstancevariable`, `setinstancevariable` and `definedivar`.
    pub(super) fn ivar_instruction(&mut self, name: Id, access: Access) {
        let receiver = self.top().receiver;
        let is_write = matches!(access, Access::Write(_));
        let finish = |b: &mut Self, result: Val| if is_write { b.finish(1, &[]) } else { b.finish(0, &[result]) };
        let classes: Vec<Value> = self.certain_class(receiver).into_iter().collect();
        let generic = |b: &mut Self| {
            let is_single_ractor = b.vm.is_single_ractor();
            let is_usual = b.site_profile().is_none_or(|profile| {
                profile
                    .receivers
                    .iter()
                    .all(|(seen, _)| seen.kind == Kinds::OBJECT && !b.vm.shape(seen.shape).is_frozen)
            });
            let (total, reason) = match access {
                Access::Read if is_single_ractor => (Total::DynamicGetivars, IvarFallback::GetMegamorphic),
                Access::Read => (Total::DynamicGetivars, IvarFallback::GetRactors),
                Access::Test(_) => (Total::DynamicDefinedivars, IvarFallback::DefinedMegamorphic),
                Access::Write(_) if is_usual => (Total::DynamicSetivars, IvarFallback::SetMegamorphic),
                Access::Write(_) => (Total::DynamicSetivars, IvarFallback::SetUnusual),
            };
            b.count_total(total);
            b.count(Event::At(reason.into(), b.site()));
            if let (Access::Write(value), true) = (access, is_single_ractor) {
                let args = [receiver, b.word(name.0), value];
                let stored = b.helper(Helper::IvarSet, &args);
                let undefined = b.constant(Value::UNDEF);
                let is_stored = b.compare(Cond::Ne, stored, undefined);
                b.when(is_stored, |b| finish(b, value));
            }
            if is_write || !is_single_ractor {
                return b.interpret(usize::from(is_write), usize::from(!is_write));
            }
            let result = b.access_ivar_by_name(receiver, name, access);
            finish(b, result);
        };
        self.with_fallback(|b| b.access_ivar(receiver, &classes, name, access, &finish), generic);
    }
}

//! The translation of each YARV instruction.

use super::Builder;
use super::ivars::Access;
use crate::*;
use gantry_bytecode::{Core, Id, Insn, Kinds, Local, Opcode};
use gantry_stats::ExitReason;

/// After this many compilations, code that has not run yet is compiled generically instead of being left out.
const MAX_GENERATIONS_WITH_GAPS: u32 = 12;
const SPECIAL_OBJECT_FROZEN_CORE: u64 = 1;
const DEFINED_YIELD: u64 = 8;

impl Builder<'_> {
    /// Either leaves the path running, at the next instruction, or ends it.
    pub(super) fn translate(&mut self, insn: &Insn) {
        use Opcode::*;
        if insn.opcode.is_profiled() {
            self.plant_stress_exit();
            if self.site_profile().is_none() && self.leaves_out_unreached_code() {
                return self.exit(ExitReason::Unreached);
            }
        }
        let (count, name) = (insn.count(0), Id(insn.operands[0]));
        let local = || insn.local().expect("the instruction names a local");
        match insn.opcode {
            Nop => {}
            PutNil | PutZero | PutOne | PutObject | PutSelf | PutString | PutChilledString | DupArray | DupHash
            | GetLocal | GetLocal0 | GetLocal1 => {
                let value = self.operand_of(insn);
                self.push(value);
            }
            SetLocal | SetLocal0 | SetLocal1 => {
                self.write_local(local(), self.peek(0));
                self.pop(1);
            }
            Pop | Dup | DupN | Swap | Reverse | TopN | SetN | AdjustStack => self.shuffle(insn),
            GetBlockParamProxy => self.read_block_param_proxy(local()),

            Jump => self.jump(insn, 0),
            BranchIf | BranchUnless | BranchNil => self.branch(insn),
            CaseDispatch => self.case_dispatch(insn),
            Leave => self.leave(self.scopes.len() - 1, self.peek(0)),
            Throw => self.throw(insn),

            GetIvar => self.ivar_instruction(name, Access::Read),
            SetIvar => self.ivar_instruction(name, Access::Write(self.peek(0))),
            DefinedIvar => self.ivar_instruction(name, Access::Test(insn.value(2))),
            GetConstantPath => self.rarely_generic(0, 1, |b| b.read_constant(insn)),
            GetGlobal => self.rarely_generic(0, 1, |b| b.access_global(name, None)),
            SetGlobal => self.rarely_generic(1, 0, |b| b.access_global(name, Some(b.peek(0)))),

            Send | SendForward | SendWithoutBlock | InvokeSuper | InvokeSuperForward | InvokeBlock | ObjToString
            | NilP | Plus | Minus | Mult | Div | Mod | Eq | Neq | Lt | Le | Gt | Ge | LtLt | And | Or | Aref | Aset
            | Length | Size | EmptyP | Succ | Not | RegexpMatch => self.call_instruction(insn),
            New => self.new_instance(insn),
            InvokeBuiltin | BuiltinDelegate | BuiltinDelegateLeave => self.call_primitive(insn),

            NewArray => self.rarely_generic(count, 1, |b| {
                let elements = b.operands(count).to_vec();
                let array = b.new_array(&elements);
                b.finish(count, &[array]);
            }),
            NewHash => self.rarely_generic(count, 1, |b| b.new_hash(count)),
            NewRange => self.rarely_generic(2, 1, |b| b.new_range(count != 0)),
            ExpandArray => {
                let pushes = count + (insn.count(1) & 1);
                self.rarely_generic(1, pushes, |b| b.expand_array(count, insn.operands[1]));
            }
            SplatArray => self.rarely_generic(1, 1, |b| b.splat_array(insn.value(0).is_truthy())),
            PushToArray => self.rarely_generic(count + 1, 1, |b| {
                let elements = b.operands(count).to_vec();
                b.append_operands(count, &elements);
            }),
            ConcatToArray => self.rarely_generic(2, 1, Self::append_array),
            NewArraySend => self.rarely_generic(count, 1, |b| b.array_literal_send(insn)),
            DupArraySend => self.rarely_generic(insn.count(2), 1, |b| b.literal_includes(insn)),
            AnyToString => self.rarely_generic(2, 1, Self::expect_string_result),
            ConcatStrings => self.with_fallback(|b| b.join_strings(count), |b| b.concat_strings(count)),
            ArrayFreeze | HashFreeze | StringFreeze | StringUminus => self.frozen_literal(insn),
            SplatKw => self.rarely_generic(2, 2, |b| {
                b.expect_kinds(b.peek(1), Kinds::HASH | Kinds::NIL);
                b.finish(0, &[]);
            }),
            CheckType => self.rarely_generic(1, 1, |b| b.check_builtin_type(insn.operands[0])),
            CheckKeyword => self.rarely_generic(0, 1, |b| b.check_keyword(insn)),
            CheckMatch => self.rarely_generic(2, 1, |b| b.check_match(insn)),
            Defined if insn.operands[0] == DEFINED_YIELD => {
                let block = self.method_block();
                let choices = [self.compare_word(Cond::Ne, block, 0), self.constant(insn.value(2)), self.nil()];
                let result = self.emit(Op::Select, &choices);
                self.pop(1);
                self.push(result);
            }
            PutSpecialObject if insn.operands[0] == SPECIAL_OBJECT_FROZEN_CORE => {
                let core = self.constant(self.vm.core(Core::FrozenCore));
                self.push(core);
            }
            Once => match self.vm.once_value(insn.operands[1]) {
                Some(value) => {
                    let value = self.constant(value);
                    self.push(value);
                }
                None => self.exit(ExitReason::Unreached),
            },

            // Flip-flops keep their state where only the interpreter can reach it.
            GetSpecial if insn.operands[1] == 0 && count > 1 => self.exit(ExitReason::Instruction),
            GetBlockParam | GetSpecial | GetClassVariable | PutSpecialObject => self.interpret_in_place(0, 1),
            SetBlockParam | SetClassVariable => self.interpret_in_place(1, 0),
            Intern | Defined => self.interpret_in_place(1, 1),
            GetConstant | ConcatArray | PushToArrayKwSplat => self.interpret_in_place(2, 1),
            ToRegexp => self.interpret_in_place(insn.count(1), 1),
            SetSpecial | SetConstant | DefineClass | DefineMethod | DefineSingletonMethod => {
                self.exit(ExitReason::Instruction)
            }
        }
    }

    fn rarely_generic(&mut self, pops: usize, pushes: usize, specialized: impl FnOnce(&mut Self)) {
        self.with_fallback(specialized, |b| b.interpret(pops, pushes));
    }

    fn leaves_out_unreached_code(&self) -> bool {
        let scope = self.scope();
        let is_new = self.request.generation < MAX_GENERATIONS_WITH_GAPS && !self.has_failed(ExitReason::Unreached);
        scope.profile.is_collecting && is_new && !self.is_in_shared_code()
    }

    fn operand_of(&mut self, insn: &Insn) -> Val {
        match insn.opcode {
            Opcode::PutNil => self.nil(),
            Opcode::PutZero => self.fixnum(0),
            Opcode::PutOne => self.fixnum(1),
            Opcode::PutObject => self.constant(insn.value(0)),
            Opcode::PutSelf => self.top().receiver,
            Opcode::PutString | Opcode::PutChilledString => {
                let is_chilled = insn.opcode == Opcode::PutChilledString;
                let literal = self.constant(insn.value(0));
                self.allocate(Op::NewString { is_chilled }, &[literal])
            }
            Opcode::DupArray => self.copy_array_literal(insn.value(0)),
            Opcode::DupHash => self.copy_hash_literal(insn.value(0)),
            _ => self.read_local(insn.local().expect("the instruction names a local")),
        }
    }

    fn shuffle(&mut self, insn: &Insn) {
        let (count, stack) = (insn.count(0), &mut self.top_mut().stack);
        let height = stack.len();
        match insn.opcode {
            Opcode::Pop => stack.truncate(height - 1),
            Opcode::AdjustStack => stack.truncate(height - count),
            Opcode::Dup => stack.push(stack[height - 1]),
            Opcode::DupN => stack.extend_from_within(height - count..),
            Opcode::Swap => stack.swap(height - 2, height - 1),
            Opcode::Reverse => stack[height - count..].reverse(),
            Opcode::TopN => stack.push(stack[height - 1 - count]),
            _ => stack[height - 1 - count] = stack[height - 1],
        }
    }

    fn read_constant(&mut self, insn: &Insn) {
        let Some(constant) = self.vm.constant(insn.operands[0]) else {
            return if self.leaves_out_unreached_code() { self.exit(ExitReason::Unreached) } else { self.defer() };
        };
        if let Some(expected) = constant.scope {
            let scope = match self.scopes[self.home_scope()].lexical_scope {
                Some(known) => self.word(known.0),
                None => self.search_frames(Helper::FrameScope),
            };
            let is_expected = self.compare_word(Cond::Eq, scope, expected.0 as i64);
            self.check(is_expected, true, ExitReason::GuardValue);
        }
        let value = self.constant(constant.value);
        self.finish(0, &[value]);
    }

    fn access_global(&mut self, name: Id, written: Option<Val>) {
        let Some(entry) = self.vm.plain_global(name) else { return self.defer() };
        let args: Vec<Val> = [self.word(entry)].into_iter().chain(written).collect();
        let result = self.helper(if written.is_some() { Helper::GlobalSet } else { Helper::GlobalGet }, &args);
        let value = self.expect_result(result, Kinds::ANY);
        if written.is_some() { self.finish(1, &[]) } else { self.finish(0, &[value]) }
    }

    fn finish_with_bool(&mut self, pops: usize, truth: Val) {
        let result = self.emit(Op::BoxBool, &[truth]);
        self.finish(pops, &[result]);
    }

    fn check_builtin_type(&mut self, builtin_type: u64) {
        let kinds = match builtin_type {
            5 => Kinds::STRING,
            7 => Kinds::ARRAY,
            8 => Kinds::HASH,
            _ => return self.defer(),
        };
        let is_kind = self.is_kind(self.peek(0), kinds);
        self.finish_with_bool(1, is_kind);
    }

    /// Whether the caller gave a keyword whose default the body computes.
    fn check_keyword(&mut self, insn: &Insn) {
        let bits = self.read_local(Local { offset: insn.operands[0] as u32, level: 0 });
        if insn.operands[1] >= 31 {
            return self.defer();
        }
        self.expect_kinds(bits, Kinds::FIXNUM);
        let bits = self.emit(Op::Untag, &[bits]);
        let bit = self.int(IntOp::And, bits, 1 << insn.operands[1]);
        let is_given = self.compare_word(Cond::Eq, bit, 0);
        self.finish_with_bool(0, is_given);
    }

    /// `pattern === target` for a `rescue` clause or a pattern, where the pattern is a known class or a plain value.
    fn check_match(&mut self, insn: &Insn) {
        let (target, pattern) = (self.peek(1), self.peek(0));
        let is_plain_match = matches!(insn.operands[0], 2 | 3);
        let Some((class, value)) = self.certain_class(pattern).zip(self.f.as_const(pattern)).filter(|_| is_plain_match)
        else {
            return self.defer();
        };
        let method = self.vm.find_method(class, self.vm.intern("==="), None);
        let matches = if self.is_builtin(method, "Module#===") {
            self.is_instance_of(target, value)
        } else if insn.operands[0] == 2 && self.is_builtin(method, "Symbol#===") {
            self.is_same(target, value)
        } else if insn.operands[0] == 2 && self.is_builtin(method, "Integer#===") && value.as_fixnum().is_some() {
            self.expect_kinds(target, Kinds::FIXNUM);
            self.is_same(target, value)
        } else {
            return self.defer();
        };
        self.finish_with_bool(2, matches);
    }

    /// `[:a, :b].include?(value)`.
    fn literal_includes(&mut self, insn: &Insn) {
        let elements = self.vm.frozen_elements(insn.value(0)).unwrap_or_default();
        let are_symbols = elements.iter().all(|&element| self.vm.embed(element).0.within(Kinds::SYMBOL));
        let equals = self.vm.find_method(self.vm.core(Core::Symbol), self.vm.intern("=="), None);
        if elements.is_empty()
            || !are_symbols
            || !self.is_builtin(equals, "Symbol#==")
            || !self.vm.operator_is_intact(insn, Core::Array)
        {
            return self.defer();
        }
        let value = self.peek(0);
        self.expect_kinds(value, Kinds::SYMBOL);
        let tests = elements.into_iter().map(|element| self.is_same(value, element)).collect();
        let is_included = self.any_of(tests);
        self.finish_with_bool(1, is_included);
    }

    fn call_primitive(&mut self, insn: &Insn) {
        let primitive = self.vm.primitive(insn.operands[0]);
        let pops = if insn.opcode == Opcode::InvokeBuiltin { primitive.argc } else { 0 };
        self.rarely_generic(pops, 1, |b| {
            let operands = b.operands(pops).to_vec();
            if let Some(result) = b.twin_primitive(&primitive.name, &operands) {
                return b.finish(pops, &[result]);
            }
            // Other primitives may read locals through the frame.
            if !b.scope().iseq.has_leaf_primitives || primitive.argc > 0 || b.scope().iseq.locals > 0 {
                return b.defer();
            }
            b.before_allocating();
            let args = [b.context(), b.top().receiver];
            let result = b.emit(Op::CallLeaf { function: primitive.function, mutates: false }, &args);
            b.finish(0, &[result]);
        });
        if insn.opcode == Opcode::BuiltinDelegateLeave && self.is_running() {
            self.leave(self.scopes.len() - 1, self.peek(0));
        }
    }
}

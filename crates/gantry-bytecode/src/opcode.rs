//! The one table of YARV instructions, in the VM's own order.

macro_rules! opcodes {
    ($($variant:ident $name:literal $operands:literal $(call $call:literal)? $(profiled $profiled:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Opcode { $($variant,)* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The instruction's length in words.
            pub const fn words(self) -> u32 {
                match self { $(Self::$variant => 1 + $operands,)* }
            }

            /// Which operand is the call data.
            pub const fn call_operand(self) -> Option<usize> {
                match self { $($(Self::$variant => Some($call),)?)* _ => None }
            }

            /// Whether the VM has a variant of the instruction that reports its operands.
            pub const fn is_profiled(self) -> bool {
                match self { $($(Self::$variant => $profiled,)?)* _ => false }
            }
        }
    };
}

opcodes! {
    Nop "nop" 0,
    GetLocal "getlocal" 2,
    SetLocal "setlocal" 2,
    GetBlockParam "getblockparam" 2,
    SetBlockParam "setblockparam" 2,
    GetBlockParamProxy "getblockparamproxy" 2,
    GetSpecial "getspecial" 2,
    SetSpecial "setspecial" 1,
    GetIvar "getinstancevariable" 2 profiled true,
    SetIvar "setinstancevariable" 2 profiled true,
    GetClassVariable "getclassvariable" 2,
    SetClassVariable "setclassvariable" 2,
    GetConstantPath "opt_getconstant_path" 1,
    GetConstant "getconstant" 1,
    SetConstant "setconstant" 1,
    GetGlobal "getglobal" 1,
    SetGlobal "setglobal" 1,
    PutNil "putnil" 0,
    PutSelf "putself" 0,
    PutObject "putobject" 1,
    PutSpecialObject "putspecialobject" 1,
    PutString "putstring" 1,
    PutChilledString "putchilledstring" 1,
    ConcatStrings "concatstrings" 1,
    AnyToString "anytostring" 0,
    ToRegexp "toregexp" 2,
    Intern "intern" 0,
    NewArray "newarray" 1,
    PushToArrayKwSplat "pushtoarraykwsplat" 0,
    DupArray "duparray" 1,
    DupHash "duphash" 1,
    ExpandArray "expandarray" 2,
    ConcatArray "concatarray" 0,
    ConcatToArray "concattoarray" 0,
    PushToArray "pushtoarray" 1,
    SplatArray "splatarray" 1,
    SplatKw "splatkw" 0,
    NewHash "newhash" 1,
    NewRange "newrange" 1,
    Pop "pop" 0,
    Dup "dup" 0,
    DupN "dupn" 1,
    Swap "swap" 0,
    Reverse "opt_reverse" 1,
    TopN "topn" 1,
    SetN "setn" 1,
    AdjustStack "adjuststack" 1,
    Defined "defined" 3,
    DefinedIvar "definedivar" 3 profiled true,
    CheckMatch "checkmatch" 1,
    CheckKeyword "checkkeyword" 2,
    CheckType "checktype" 1,
    DefineClass "defineclass" 3,
    DefineMethod "definemethod" 2,
    DefineSingletonMethod "definesmethod" 2,
    Send "send" 2 call 0 profiled true,
    SendForward "sendforward" 2 call 0,
    SendWithoutBlock "opt_send_without_block" 1 call 0 profiled true,
    New "opt_new" 2 call 0,
    ObjToString "objtostring" 1 call 0 profiled true,
    ArrayFreeze "opt_ary_freeze" 2 call 1,
    HashFreeze "opt_hash_freeze" 2 call 1,
    StringFreeze "opt_str_freeze" 2 call 1,
    NilP "opt_nil_p" 1 call 0 profiled true,
    StringUminus "opt_str_uminus" 2 call 1,
    DupArraySend "opt_duparray_send" 3,
    NewArraySend "opt_newarray_send" 2,
    InvokeSuper "invokesuper" 2 call 0,
    InvokeSuperForward "invokesuperforward" 2 call 0,
    InvokeBlock "invokeblock" 1 call 0 profiled true,
    Leave "leave" 0,
    Throw "throw" 1,
    Jump "jump" 1,
    BranchIf "branchif" 1,
    BranchUnless "branchunless" 1,
    BranchNil "branchnil" 1,
    Once "once" 2,
    CaseDispatch "opt_case_dispatch" 2,
    Plus "opt_plus" 1 call 0 profiled true,
    Minus "opt_minus" 1 call 0 profiled true,
    Mult "opt_mult" 1 call 0 profiled true,
    Div "opt_div" 1 call 0 profiled true,
    Mod "opt_mod" 1 call 0 profiled true,
    Eq "opt_eq" 1 call 0 profiled true,
    Neq "opt_neq" 2 call 1 profiled true,
    Lt "opt_lt" 1 call 0 profiled true,
    Le "opt_le" 1 call 0 profiled true,
    Gt "opt_gt" 1 call 0 profiled true,
    Ge "opt_ge" 1 call 0 profiled true,
    LtLt "opt_ltlt" 1 call 0 profiled true,
    And "opt_and" 1 call 0 profiled true,
    Or "opt_or" 1 call 0 profiled true,
    Aref "opt_aref" 1 call 0 profiled true,
    Aset "opt_aset" 1 call 0 profiled true,
    Length "opt_length" 1 call 0 profiled true,
    Size "opt_size" 1 call 0 profiled true,
    EmptyP "opt_empty_p" 1 call 0 profiled true,
    Succ "opt_succ" 1 call 0 profiled true,
    Not "opt_not" 1 call 0 profiled true,
    RegexpMatch "opt_regexpmatch2" 1 call 0 profiled true,
    InvokeBuiltin "invokebuiltin" 1,
    BuiltinDelegate "opt_invokebuiltin_delegate" 2,
    BuiltinDelegateLeave "opt_invokebuiltin_delegate_leave" 2,
    GetLocal0 "getlocal_WC_0" 1,
    GetLocal1 "getlocal_WC_1" 1,
    SetLocal0 "setlocal_WC_0" 1,
    SetLocal1 "setlocal_WC_1" 1,
    PutZero "putobject_INT2FIX_0_" 0,
    PutOne "putobject_INT2FIX_1_" 0,
}

//! Every counter and every reason, with its key and its meaning in plain words.

/// One line of the catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The key in `Gantry.stats` and in stats files.
    pub key: &'static str,
    pub meaning: &'static str,
    /// What a user can do about it, or "" if nothing.
    pub advice: &'static str,
}

/// A group of counters that is reported as one table.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    pub title: &'static str,
    /// The start of every key in the table.
    pub prefix: &'static str,
    pub entries: &'static [Entry],
}

macro_rules! catalog {
    ($($name:ident $title:literal $prefix:literal {
        $($variant:ident $key:literal $meaning:literal $(=> $advice:literal)?,)*
    })*) => {
        $(
            #[doc = $title]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub enum $name { $(#[doc = $meaning] $variant,)* }

            impl $name {
                pub const ALL: &[Self] = &[$(Self::$variant,)*];
                pub const TABLE: Table = Table {
                    title: $title,
                    prefix: $prefix,
                    entries: &[$(Entry {
                        key: concat!($prefix, $key),
                        meaning: $meaning,
                        advice: concat!("" $(, $advice)?),
                    },)*],
                };

                pub const fn key(self) -> &'static str {
                    Self::TABLE.entries[self as usize].key
                }
            }

            impl From<$name> for Counter {
                fn from(value: $name) -> Self {
                    Self::$name(value)
                }
            }
        )*

        /// Any counter of the catalog.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Counter { $($name($name),)* }

        impl Counter {
            pub const fn key(self) -> &'static str {
                match self { $(Self::$name(value) => value.key(),)* }
            }
        }

        pub const TABLES: &[Table] = &[$($name::TABLE,)*];
    };
}

catalog! {
    Total "Totals" "" {
        CompiledIseqs "compiled_iseq_count" "Methods, blocks and loop entries compiled, recompilations included",
        Recompilations "recompile_count" "Compilations caused by a hot side exit",
        CompiledRegexps "compiled_regexp_count" "Regexps compiled",
        RegexpMatches "regexp_match_count" "Searches and matches that a compiled regexp decided",
        RegexpFallbacks "regexp_fallback_count" "Searches and matches that a compiled regexp left to the VM's engine",
        LoopEntries "osr_entry_count" "Times a running loop moved from the interpreter into compiled code",
        UnwindEntries "unwind_entry_count" "Times a frame went back to compiled code after an exception or throw",
        InlinedCalls "inlined_call_site_count" "Call sites whose method or block was inlined",
        SideExits "side_exit_count" "Times compiled code handed a frame back to the interpreter",
        Guards "guard_count" "Guards executed",
        Sends "send_count" "Sends, supers and yields executed by compiled code",
        InlinedSends "inlined_send_count" "Sends whose Ruby body was inlined",
        BuiltinSends "builtin_send_count" "Sends to core methods and accessors that needed no frame",
        DirectSends "direct_send_count" "Sends that called a compiled method or block directly",
        CSends "cfunc_send_count" "Sends that called a C method directly",
        CachedSends "cached_send_count" "Sends that found their target in a cache and called it directly",
        DynamicSends "dynamic_send_count" "Sends handed to the VM's generic dispatch",
        DynamicGetivars "dynamic_getivar_count" "Instance variable reads handed to the VM",
        DynamicSetivars "dynamic_setivar_count" "Instance variable writes handed to the VM",
        DynamicDefinedivars "dynamic_definedivar_count" "Tests of defined?(@x) handed to the VM",
        FramePushes "vm_frame_push_count" "VM frames pushed by compiled code",
        FrameWrites "vm_frame_write_count" "Locals, operands, pcs and sps written to VM frames by compiled code",
        Invalidations "invalidation_count" "Compiled bodies discarded because an assumption ended",
        CompileTime "compile_time_ns" "Time spent compiling, on any thread",
        BuildTime "compile_build_time_ns" "Time spent turning bytecode into HIR, on a Ruby thread",
        OptimizeTime "compile_optimize_time_ns" "Time spent in HIR passes",
        CodegenTime "compile_codegen_time_ns" "Time spent lowering and in Cranelift",
        InstallTime "compile_install_time_ns" "Time spent installing code, on a Ruby thread",
        CodeBytes "code_region_bytes" "Machine code now held",
        ExitBytes "exit_table_bytes" "Side-exit tables now held",
        MetadataBytes "metadata_bytes" "Profiles, exit tables and other records now held",
        ReclaimedBytes "reclaimed_code_bytes" "Dead machine code given back",
    }
    ExitReason "Side exits" "exit_" {
        Unreached "unreached" "The code had not run when the method was compiled"
            => "Normal during warm-up: the method is compiled again once the path is used often.",
        GuardType "guard_type" "A value had another class than the profile showed"
            => "Pass values of the same few classes to this line.",
        GuardShape "guard_shape" "An object had another set or order of instance variables than the profile showed"
            => "Assign every instance variable in initialize, always in the same order.",
        GuardValue "guard_value" "A method name, method entry or lexical scope differed from the profile",
        GuardBlock "guard_block" "The block differed from the one in the profile",
        Overflow "overflow" "Integer arithmetic left the 63-bit range, or a Float did not fit an Integer"
            => "Mask intermediate results if big integers are not intended.",
        Operand "operand" "An operand was outside the fast path: an index out of bounds, a zero divisor, a frozen receiver",
        SplatShape "splat_shape" "A splatted array had another length than the profile showed, or ended in keywords",
        LoopEntry "loop_entry" "A check that was moved in front of a loop failed",
        Hot "hot" "The code proved hot enough to be compiled again, with more inlining or more receivers",
        Interrupt "interrupt" "A signal, a finalizer or another thread was waiting",
        StackLow "stack_low" "The VM stack or the machine stack was nearly full",
        AllocationTracing "allocation_tracing" "Allocation tracing was switched on",
        Instruction "unhandled_instruction" "The instruction is left to the interpreter",
        Invalidated "invalidated" "An assumption ended while the code waited for a callee",
        Stress "stress" "Forced by --stress",
    }
    SendFallback "Dynamic sends" "send_fallback_" {
        Megamorphic "megamorphic" "The site saw too many receiver classes, and the method cache could not serve the target"
            => "Split the call so that each line sees at most five classes.",
        Polymorphic "polymorphic_miss" "The receiver's class was not among the compiled cases, and the method cache could not serve the target"
            => "Split the call so that each line sees at most five classes.",
        Unprofiled "unprofiled" "The site had no profile, and the method cache could not serve the target",
        MethodType "method_type" "The kind of method has no direct call",
        Arguments "arguments" "The arguments could not be bound at compile time",
        Visibility "visibility" "The method is private or protected here",
        BlockArgument "block_argument" "The block argument needed to_proc",
        BlockHandler "block_handler" "The block could not be called directly",
        Super "super" "The target of super was not known",
        Ractors "ractors" "The fast path holds only while there is one Ractor",
    }
    CachedSend "Sends through the method cache" "send_cached_" {
        Megamorphic "megamorphic" "The site saw too many receiver classes, method names or blocks to give each its own code"
            => "Split the call so that each line sees at most five classes.",
        Miss "miss" "The receiver or block was not among the compiled cases",
    }
    IvarFallback "Dynamic instance variable accesses" "ivar_fallback_" {
        GetMegamorphic "get_megamorphic" "A read saw a shape without a compiled case"
            => "Assign every instance variable in initialize, always in the same order.",
        GetRactors "get_ractors" "A read from a class or module needed a Ractor check",
        SetMegamorphic "set_megamorphic" "A write saw a shape without a compiled case"
            => "Assign every instance variable in initialize, always in the same order.",
        SetUnusual "set_unusual" "A write went to a frozen object, or added a variable to a class or core object",
        DefinedMegamorphic "defined_megamorphic" "defined?(@x) saw a shape without a compiled case"
            => "Assign every instance variable in initialize, always in the same order.",
    }
    MethodType "Method types not optimized" "unoptimized_method_" {
        Refined "refined" "A refined method" => "Keep refinements off hot core methods.",
        Missing "missing" "No such method, and no method_missing that can be called directly",
        Procedure "non_iseq_bmethod" "define_method with a Symbol or Method proc",
        Reflective "reflective" "send or Proc#call with a target that was not known",
        Other "other" "A visibility-only, aliased or unimplemented method",
    }
    ArgumentFeature "Argument features not optimized" "unoptimized_argument_" {
        Mismatch "mismatch" "Wrong arity, or missing or unknown keywords: the call raises",
        Splat "splat" "A splat of varying length",
        KeywordSplat "keyword_splat" "A keyword splat of varying contents",
        Forwarding "forwarding" "Forwarding (...) from or to a method that was not inlined",
        Destructuring "destructuring" "A block argument that may respond to to_ary",
        TooMany "too_many" "More parameters than a direct call carries",
        UnusedBlock "unused_block" "A block passed to a method that ignores it, which Ruby may warn about",
        TailCall "tail_call" "Tail-call optimization is on",
    }
    YieldHandler "Blocks at yield" "invokeblock_handler_" {
        Known "known" "Known from inlining",
        Nil "nil" "No block",
        Iseq "iseq" "Always a literal block",
        Ifunc "ifunc" "Always a C block",
        Proc "proc" "Always a Proc",
        Symbol "symbol" "Always a Symbol",
        Polymorphic "polymorphic" "A few kinds of block",
        Megamorphic "megamorphic" "Many blocks",
        Unprofiled "unprofiled" "No profile",
    }
    ProxyHandler "Blocks at block parameters" "getblockparamproxy_handler_" {
        Known "known" "Known from inlining",
        Nil "nil" "No block",
        Iseq "iseq" "Always a literal block",
        Ifunc "ifunc" "Always a C block",
        Proc "proc" "Always a Proc",
        Symbol "symbol" "Always a Symbol",
        Polymorphic "polymorphic" "A few kinds of block",
        Megamorphic "megamorphic" "Many blocks",
        Unprofiled "unprofiled" "No profile",
    }
    CompileError "Compilations given up" "compile_error_" {
        TooLarge "too_large" "The method is past the size limit" => "Split the method.",
        Traced "traced" "TracePoint or Coverage has instrumented the method",
        Unsupported "unsupported" "The frame has a form that is not compiled",
        Regexp "regexp" "A regexp is too large, or has a feature or an encoding that is not compiled",
        OutOfMemory "out_of_memory" "--mem-size was reached, or the system refused memory" => "Raise --mem-size.",
        Collected "collected" "An object that the code names was being collected, so it is compiled later",
        Excluded "excluded" "Excluded by an option",
        Panic "panic" "The compiler failed an internal check" => "Please report this as a bug.",
    }
    Invalidation "Invalidations" "invalidation_" {
        Method "method" "A method was defined, removed or overridden"
            => "Define methods at boot; avoid extend and singleton methods on hot paths.",
        Constant "constant" "A constant of the same name was set or removed" => "Load code eagerly.",
        Operator "operator" "A core operator was redefined",
        SingletonClass "singleton_class" "An instance gained a singleton class",
        EscapedEnvironment "escaped_environment" "A Proc or binding captured the method's locals for the first time",
        Collection "collection" "A class or other object that the code was compiled for was collected"
            => "Normal after classes are reloaded; otherwise avoid making classes on hot paths.",
        Tracing "tracing" "Tracing was switched on",
        Ractor "ractor" "A second Ractor started",
        Stress "stress" "Forced by --stress",
    }
}

//! Every function that compiled code calls by name, with what it may do.
//!
//! A name is a symbol of libruby or libm, or starts with `gantry_` for a function of the runtime.

use crate::{Effects, Heap, Type};
use gantry_bytecode::Kinds;

const STRING: Type = Type::of(Kinds::STRING);
const ARRAY: Type = Type::of(Kinds::ARRAY);
const HASH: Type = Type::of(Kinds::HASH);
const BOOLEAN: Type = Type::of(Kinds::BOOLEAN);
/// A Ruby value, or `UNDEF` where the helper declines and has done nothing.
const OPTIONAL: Type = Type::of(Kinds::all());

const ARRAYS: Heap = Heap::ELEMENTS.with(Heap::ARRAY_HEADER);

const PURE: Effects = Effects::PURE;
const ALLOCATES: Effects = Effects::ALLOCATES;
const ANYTHING: Effects = Effects::ANYTHING;
const READS_REST: Effects = Effects::reading(Heap::REST);
const READS_STRINGS: Effects = Effects::reading(Heap::STRINGS);
const READS_HASHES: Effects = Effects::reading(Heap::HASHES.with(Heap::STRINGS).with(ARRAYS));
const READS_IVARS: Effects = Effects::reading(Heap::IVARS.with(Heap::SHAPE));
const RESIZES_ARRAY: Effects = Effects::writing(ARRAYS.with(Heap::STORAGE));
const CHANGES_HASH: Effects = Effects::writing(Heap::HASHES);
/// A String key may become shared with the frozen copy that is stored.
const RESIZES_HASH: Effects = Effects::writing(Heap::HASHES.with(Heap::STRINGS).with(Heap::STORAGE));
const RESIZES_STRING: Effects = Effects::writing(Heap::STRINGS.with(Heap::STORAGE));
const SHARES: Effects = Effects::SHARES;

macro_rules! helpers {
    ($($variant:ident $symbol:literal $effects:expr => $result:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Helper { $($variant,)* }

        impl Helper {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn symbol(self) -> &'static str {
                match self { $(Self::$variant => $symbol,)* }
            }

            pub const fn effects(self) -> Effects {
                match self { $(Self::$variant => $effects,)* }
            }

            pub const fn result(self) -> Type {
                match self { $(Self::$variant => $result,)* }
            }
        }
    };
}

helpers! {
    Dispatch "gantry_dispatch" ANYTHING => Type::ANY,
    Instruction "gantry_instruction" ANYTHING => Type::WORD,
    FrameMethod "gantry_frame_method" PURE => Type::WORD,
    FrameScope "gantry_frame_scope" READS_REST => Type::WORD,
    MethodBlock "gantry_method_block" READS_REST => Type::WORD,
    BlockHandler "gantry_block_handler" PURE => Type::WORD,
    UsesClassNew "gantry_uses_class_new" Effects::writing(Heap::STORAGE) => Type::WORD,
    CaseOffset "gantry_case_offset" READS_STRINGS => Type::WORD,
    BlockProxy "gantry_block_proxy" ALLOCATES => Type::ANY,
    JumpRecord "gantry_jump_record" ALLOCATES => Type::ANY,
    YieldToC "rb_vm_yield_with_cfunc" ANYTHING => Type::ANY,
    BlockEntry "gantry_block_entry" READS_REST => Type::WORD,

    IvarGet "gantry_get_ivar" READS_IVARS => Type::ANY,
    IvarSet "gantry_set_ivar" Effects::writing(Heap::IVARS.with(Heap::SHAPE).with(Heap::STORAGE)) => OPTIONAL,
    Duplicate "gantry_duplicate" SHARES => OPTIONAL,
    IvarDefined "rb_ivar_defined" READS_IVARS => BOOLEAN,
    GenericFields "rb_obj_fields" Effects::reading(Heap::STORAGE) => Type::WORD,
    GrowFields "rb_ensure_iv_list_size" Effects::writing(Heap::STORAGE) => Type::NONE,
    ClassOf "rb_obj_class" PURE => Type::of(Kinds::MODULE),
    IsKindOf "rb_obj_is_kind_of" READS_REST => BOOLEAN,
    GlobalGet "gantry_get_global" READS_REST => OPTIONAL,
    GlobalSet "gantry_set_global" Effects::writing(Heap::REST) => OPTIONAL,
    FiberLocal "rb_thread_local_aref" READS_REST => Type::ANY,

    ArrayNew "rb_ary_new_from_values" ALLOCATES => ARRAY,
    ArrayWithCapacity "gantry_array_with_capacity" ALLOCATES => ARRAY,
    ArrayCopy "gantry_array_copy" SHARES => ARRAY,
    ArrayPush "gantry_array_push" RESIZES_ARRAY => ARRAY,
    ArrayConcat "rb_ary_concat" RESIZES_ARRAY => ARRAY,
    ArrayJoin "gantry_array_join" ALLOCATES => OPTIONAL,
    ArrayPack "gantry_array_pack" ALLOCATES => OPTIONAL,
    ArrayPop "rb_ary_pop" RESIZES_ARRAY => Type::ANY,
    ArrayShift "rb_ary_shift" RESIZES_ARRAY => Type::ANY,
    ArrayStore "gantry_array_store" RESIZES_ARRAY => OPTIONAL,
    ArraySlice "rb_ary_subseq" SHARES => Type::of(Kinds::ARRAY.union(Kinds::NIL)),
    ArrayIncludes "gantry_array_includes" Effects::reading(ARRAYS.with(Heap::STRINGS)) => OPTIONAL,
    ArraysEqual "gantry_arrays_equal" Effects::reading(ARRAYS) => OPTIONAL,
    ArrayCompare "gantry_compare_arrays" Effects::reading(ARRAYS) => OPTIONAL,
    ArrayHasTruthy "gantry_array_has_truthy" Effects::reading(ARRAYS) => BOOLEAN,
    ArrayRange "gantry_array_range" SHARES => OPTIONAL,
    ArrayFilled "gantry_array_filled" ALLOCATES => ARRAY,
    ArrayPlus "rb_ary_plus" ALLOCATES => ARRAY,
    ArrayZip "gantry_zip_arrays" ALLOCATES => ARRAY,
    TupleCode "gantry_tuple_code" Effects::reading(ARRAYS) => Type::WORD,

    HashNew "gantry_hash_new" ALLOCATES => HASH,
    HashCopy "rb_hash_resurrect" ALLOCATES => HASH,
    HashLookup "gantry_hash_lookup" READS_HASHES => OPTIONAL,
    HashGet "rb_hash_aref" ANYTHING => Type::ANY,
    HashSet "rb_hash_aset" ANYTHING => Type::ANY,
    HashStore "gantry_hash_store" RESIZES_HASH => OPTIONAL,
    HashDelete "gantry_hash_delete" CHANGES_HASH => OPTIONAL,
    HashWithout "gantry_hash_without" ALLOCATES => HASH,
    HashMerge "gantry_hash_merge" SHARES => OPTIONAL,
    HashEntries "gantry_hash_entries" SHARES => HASH,
    HashDeletePlace "gantry_hash_delete_place" CHANGES_HASH => Type::ANY,
    HashSetPlace "gantry_hash_set_place" CHANGES_HASH => Type::ANY,
    HashUpdate "gantry_hash_update" RESIZES_HASH => OPTIONAL,
    GroupAdd "gantry_add_to_group" RESIZES_ARRAY => OPTIONAL,
    SetAdd "gantry_set_add" RESIZES_HASH => OPTIONAL,
    HashMark "gantry_hash_mark" Effects::writing(Heap::REST) => HASH,
    HashBeginIteration "gantry_hash_begin_iteration" CHANGES_HASH => BOOLEAN,
    HashEndIteration "gantry_hash_end_iteration" CHANGES_HASH => Type::ANY,
    HashNextPlace "gantry_hash_next_place" READS_HASHES => Type::FIXNUM,
    HashEntryPart "gantry_hash_entry_part" READS_HASHES => Type::ANY,
    SetIncludes "gantry_set_includes" READS_HASHES => OPTIONAL,
    Enumerated "gantry_enumerated" READS_REST => OPTIONAL,
    SumAdd "gantry_sum_add" Effects::writing(Heap::STORAGE) => OPTIONAL,
    RangeNew "rb_range_new" ALLOCATES => Type::of(Kinds::OTHER),

    StringLiteral "gantry_string_copy" SHARES => STRING,
    StringCopy "rb_str_dup_m" SHARES => STRING,
    StringConcat "rb_str_concat_literals" ANYTHING => STRING,
    StringJoin "gantry_string_join" ALLOCATES => OPTIONAL,
    StringFrozenCopy "rb_str_new_frozen" SHARES => STRING,
    StringCharacter "gantry_string_character" SHARES => STRING,
    StringPlus "gantry_string_plus" ALLOCATES => OPTIONAL,
    StringDowncase "gantry_string_downcase" ALLOCATES => OPTIONAL,
    StringUpcase "gantry_string_upcase" ALLOCATES => OPTIONAL,
    StringStrip "gantry_string_strip" ALLOCATES => OPTIONAL,
    StringCaseCompare "gantry_string_case_compare" READS_STRINGS => OPTIONAL,
    StringAppend "gantry_string_append" RESIZES_STRING => OPTIONAL,
    StringEqual "gantry_string_equal" READS_STRINGS => BOOLEAN,
    StringCompare "gantry_string_compare" READS_STRINGS => Type::WORD,
    StringStartsWith "gantry_string_starts_with" READS_STRINGS => OPTIONAL,
    StringEndsWith "gantry_string_ends_with" READS_STRINGS => OPTIONAL,
    StringIncludes "gantry_string_includes" READS_STRINGS => OPTIONAL,
    StringToSymbol "gantry_string_to_symbol" SHARES => OPTIONAL,
    StringLength "gantry_string_length" READS_STRINGS => Type::FIXNUM,
    StringSlice "gantry_string_slice" SHARES => Type::of(Kinds::STRING.union(Kinds::NIL)),
    StringRange "gantry_string_range" SHARES => OPTIONAL,
    StringCharacters "gantry_string_characters" ALLOCATES => OPTIONAL,
    StringEmpty "gantry_string_empty" ALLOCATES => STRING,
    StringByteSlice "gantry_string_byte_slice" SHARES => Type::of(Kinds::STRING.union(Kinds::NIL)),
    StringSetByte "gantry_string_set_byte" Effects::writing(Heap::STRINGS) => OPTIONAL,
    StringOrd "gantry_string_ord" READS_STRINGS => OPTIONAL,
    RegexpMatches "gantry_regexp_matches" Effects::reading(Heap::STRINGS.with(Heap::REST)) => OPTIONAL,
    SymbolName "rb_sym2str" PURE => STRING,
    SymbolToString "rb_sym_to_s" SHARES => STRING,
    FixnumToCharacter "gantry_string_from_code" ALLOCATES => OPTIONAL,
    FixnumToString "gantry_digits" ALLOCATES => STRING,

    FixnumPower "gantry_fixnum_power" PURE => OPTIONAL,
    FloatModulo "ruby_float_mod" PURE => Type::FLOAT,
    Pow "pow" PURE => Type::FLOAT,
    Round "round" PURE => Type::FLOAT,
    Sin "sin" PURE => Type::FLOAT,
    Cos "cos" PURE => Type::FLOAT,
    Tan "tan" PURE => Type::FLOAT,
    Atan "atan" PURE => Type::FLOAT,
    Atan2 "atan2" PURE => Type::FLOAT,
    Hypot "hypot" PURE => Type::FLOAT,
    Exp "exp" PURE => Type::FLOAT,
    Log "log" PURE => Type::FLOAT,
}

impl Helper {
    /// `HashLookup`'s answer where only Ruby code can compare the keys. For an absent key it is `UNDEF`.
    pub const UNDECIDED: u64 = 0x34;
}

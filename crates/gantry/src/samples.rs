//! What one sample of an instruction's operands records.

use crate::unit::Unit;
use crate::{runtime, sampled};
use gantry_bytecode::*;
use gantry_cruby::{CallData, CapturedBlock, ControlFrame, api, class_of, elements, intern, kind_of};
use std::sync::LazyLock;

const ELEMENTS_PER_SAMPLE: usize = 8;

/// For a Symbol that the unit's profile now names.
fn retain(unit: &Unit, symbol: Value) {
    gantry_cruby::barrier(unit.iseq.0, symbol);
}

/// For a handler that the unit's profile now names.
pub fn note_handler(unit: &Unit, handler: Handler) {
    handler.iseq().into_iter().for_each(sampled::register);
    handler.symbol().into_iter().for_each(|symbol| retain(unit, symbol));
}

pub fn describe_handler(handler: u64) -> Handler {
    match (handler & handler_tag::MASK, CapturedBlock::of(handler)) {
        (handler_tag::ISEQ, Some(block)) => Handler::Iseq(block.iseq.0),
        (_, Some(block)) => Handler::Proc { iseq: Some(block.iseq.0), lambda: block.is_lambda },
        (handler_tag::IFUNC, _) => Handler::Ifunc,
        _ if handler == 0 => Handler::None,
        _ if kind_of(Value(handler)).within(Kinds::SYMBOL) => Handler::Symbol(Value(handler)),
        _ => Handler::Proc { iseq: None, lambda: false },
    }
}

/// Returns whether anything in the sample was new.
pub fn sample(unit: &Unit, frame: ControlFrame, opcode: Opcode, pc: u32, site: &mut SiteProfile) -> bool {
    site.samples = site.samples.saturating_add(1);
    let Some(operand) = opcode.call_operand() else { return sample_receiver(frame.receiver(), site) };
    let (_, flags, argc) = CallData(unit.iseq.operand(pc, operand)).summary();
    let has_block_argument = flags.contains(CallFlags::BLOCK_ARGUMENT);
    let operands = frame.operands(1 + argc + flags.extra_operands());
    let (receiver, args) = (operands[0], &operands[1..=argc]);
    site.arguments.iter_mut().zip(args).for_each(|(kinds, &arg)| *kinds |= kind_of(arg));
    if has_block_argument {
        let kind = kind_of(frame.peek(0));
        site.block_argument |=
            if kind.within(Kinds::SYMBOL) && gantry_cruby::uses_refinements() { Kinds::OTHER } else { kind };
    }

    let is_yield = opcode == Opcode::InvokeBlock;
    let handler = match receiver {
        _ if is_yield || receiver == gantry_cruby::core(Core::BlockParamProxy) => Some(frame.env().method_block()),
        _ => (kind_of(receiver) == Kinds::OTHER && api::rb_obj_is_proc(receiver).is_truthy()).then_some(receiver.0),
    };
    let keyword_splat = args.last().filter(|_| flags.contains(CallFlags::KEYWORD_SPLAT));
    let splat = flags.contains(CallFlags::SPLAT).then(|| {
        let keywords = CallData(unit.iseq.operand(pc, operand)).decode().keywords.len();
        args[argc - 1 - keywords - usize::from(keyword_splat.is_some())]
    });
    let spread = splat.filter(|&splat| kind_of(splat) == Kinds::ARRAY).map(elements);
    let first =
        if splat.is_some() && splat == args.first().copied() { spread.and_then(<[_]>::first) } else { args.first() };
    let is_empty = |&hash: &Value| kind_of(hash) == Kinds::HASH && gantry_cruby::hash_size(hash) == 0;
    let details = [
        handler.map(|handler| Detail::Handler(describe_handler(handler))),
        first
            .filter(|&&name| kind_of(name).within(Kinds::SYMBOL) && is_one_of(&TAKING_NAMES, unit, pc, operand))
            .map(|&name| Detail::Name(name)),
        (!is_yield && class_of(receiver) == gantry_cruby::core(Core::Enumerator))
            .then(|| gantry_cruby::enumerated(receiver).map(|(object, name)| Detail::Enumerates(name, kind_of(object))))
            .flatten(),
        spread.map(|elements| Detail::SplatLength(elements.len() as u32)),
        keyword_splat
            .or(spread.and_then(<[_]>::last).filter(|&&last| gantry_cruby::is_keyword_hash(last)))
            .map(|hash| Detail::KeywordSplatIsEmpty(is_empty(hash))),
    ];
    let mut is_new = !is_yield && sample_receiver(receiver, site);
    let is_operation = |&name: &Value| kind_of(name).within(Kinds::SYMBOL) && is_one_of(&INJECTING, unit, pc, operand);
    if has_block_argument && site.block_argument.within(Kinds::SYMBOL) || args.last().is_some_and(is_operation) {
        is_new |= sample_elements(receiver, &args[..argc.saturating_sub((!has_block_argument).into())], site);
    }
    let is_collection = kind_of(receiver) == Kinds::ARRAY || class_of(receiver) == gantry_cruby::core(Core::Range);
    if has_block_argument && is_collection {
        let handler = runtime::block_handler(frame.peek(0), frame.env().method_block());
        if let seen @ (Handler::Iseq(_) | Handler::Proc { iseq: Some(_), .. }) = describe_handler(handler) {
            is_new |= sample_detail(unit, Detail::Handler(seen), site.elements.get_or_insert_default());
        }
    }
    details.into_iter().flatten().fold(is_new, |is_new, detail| sample_detail(unit, detail, site) | is_new)
}

fn sample_detail(unit: &Unit, detail: Detail, site: &mut SiteProfile) -> bool {
    let is_new = site.details.record(detail);
    match detail {
        _ if !is_new => {}
        Detail::Handler(handler) => note_handler(unit, handler),
        Detail::Name(symbol) => retain(unit, symbol),
        _ => {}
    }
    is_new
}

type Names = LazyLock<Vec<Id>>;
static TAKING_NAMES: Names = LazyLock::new(|| ["send", "__send__", "respond_to?"].map(intern).into());
static INJECTING: Names = LazyLock::new(|| ["inject", "reduce"].map(intern).into());

fn is_one_of(names: &Names, unit: &Unit, pc: u32, operand: usize) -> bool {
    names.contains(&CallData(unit.iseq.operand(pc, operand)).summary().0)
}

/// Samples `first` and a few of the values that an Array or Range yields, others each time.
fn sample_elements(collection: Value, first: &[Value], site: &mut SiteProfile) -> bool {
    let bound =
        (class_of(collection) == gantry_cruby::core(Core::Range)).then(|| gantry_cruby::range_bounds(collection).0);
    let all = if kind_of(collection) == Kinds::ARRAY { elements(collection) } else { bound.as_slice() };
    let step = all.len().div_ceil(ELEMENTS_PER_SAMPLE).max(1);
    let mut is_new = false;
    for &element in all.iter().skip(site.samples as usize % step).step_by(step) {
        let sends = site.elements.get_or_insert_default();
        sends.arguments[0] |= kind_of(element);
        first.iter().chain([&element]).for_each(|&receiver| is_new |= sample_receiver(receiver, sends));
    }
    is_new
}

fn sample_receiver(value: Value, site: &mut SiteProfile) -> bool {
    let receiver = Receiver { class: class_of(value), kind: kind_of(value), shape: gantry_cruby::shape_of(value) };
    let is_new = receiver.class != Value::FALSE && site.receivers.record(receiver);
    if is_new {
        sampled::register(receiver.class);
    }
    is_new
}

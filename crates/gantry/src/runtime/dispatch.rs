//! Sends and yields whose target is found at run time. The common ones still go straight to their target; only the
//! rest are handed to the VM.

use super::method_cache::{self, Extras, Target};
use super::{frames, operators};
use crate::entry::{Descriptor, call_code};
use crate::learning::MissWatch;
use crate::unit::{Entry, Unit};
use crate::{stats, twins, yields};
use gantry_bytecode::*;
use gantry_cruby::{
    CapturedBlock, Context, ControlFrame, IseqRef, MethodEntry, api, class_of, elements, kind_of, write_stack,
};
use gantry_stats::{CachedSend, Counter, SendFallback, Total};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Relaxed};

type Counters = Vec<&'static AtomicU64>;

pub struct DispatchSite {
    opcode: Opcode,
    name: Id,
    flags: CallFlags,
    /// The operands, the receiver included.
    pops: u16,
    argc: u16,
    /// The arguments are positional, and few enough.
    is_plain: bool,
    has_shortcut: bool,
    call_data: u64,
    block: Value,
    watch: Option<MissWatch>,
    /// What to count for a shortcut, a direct call and a call through the VM.
    counters: Option<Box<[Counters; 3]>>,
}

/// Arguments on their way from the operand stack to a callee. The collector finds them on the machine stack.
struct Arguments {
    values: [Value; MAX_DIRECT_PARAMS + 2],
    start: usize,
    end: usize,
}

impl Arguments {
    fn as_slice(&self) -> &[Value] {
        &self.values[self.start..self.end]
    }

    fn unshift(&mut self, first: Value) {
        self.values.copy_within(self.start..self.end, self.start + 1);
        (self.values[self.start], self.end) = (first, self.end + 1);
    }

    fn shift(&mut self) -> Option<Value> {
        let first = *self.as_slice().first()?;
        self.start += 1;
        Some(first)
    }
}

impl DispatchSite {
    pub fn new(entry: &Rc<Entry>, site: Site, insn: &Insn, reason: SendFallback, detail: Option<Counter>) -> Self {
        use Opcode::*;
        let info = insn.call.as_deref().expect("a call has call data");
        let unusual =
            CallFlags::KEYWORDS | CallFlags::KEYWORD_SPLAT | CallFlags::FORWARDING | CallFlags::SUPER | CallFlags::TAIL;
        let cached = if reason == SendFallback::Megamorphic { CachedSend::Megamorphic } else { CachedSend::Miss };
        let total = |total: Total| Event::Total(total.into());
        let events = [
            vec![total(Total::BuiltinSends)],
            vec![total(Total::CachedSends), Event::At(cached.into(), site)],
            [total(Total::DynamicSends), Event::At(reason.into(), site)]
                .into_iter()
                .chain(detail.map(Event::Total))
                .collect(),
        ];
        let counters = events.map(|events| events.into_iter().filter_map(stats::slot).collect::<Counters>());
        Self {
            opcode: insn.opcode,
            name: info.name,
            flags: info.flags,
            pops: (info.operands() + usize::from(insn.opcode != InvokeBlock)) as u16,
            argc: info.argc as u16,
            is_plain: !info.flags.intersects(unusual) && info.argc <= MAX_DIRECT_PARAMS,
            has_shortcut: operators::has_shortcut(insn.opcode),
            call_data: insn.operands[insn.opcode.call_operand().expect("a call has call data")],
            block: insn.block().unwrap_or_default(),
            watch: matches!(reason, SendFallback::Polymorphic | SendFallback::Unprofiled)
                .then(|| MissWatch::new(entry.clone(), site)),
            counters: (!counters[0].is_empty()).then(|| counters.into()),
        }
    }

    #[inline]
    fn count(&self, way: usize) {
        for counter in self.counters.iter().flat_map(|counters| &counters[way]) {
            counter.fetch_add(1, Relaxed);
        }
    }

    #[inline]
    fn collect(&self, operands: &[Value], arguments: &mut Arguments) -> Option<()> {
        let mut given = &operands[usize::from(self.opcode != Opcode::InvokeBlock)..][..self.argc.into()];
        let mut spread: &[Value] = &[];
        if self.flags.contains(CallFlags::SPLAT) {
            let (&array, others) = given.split_last().filter(|&(&array, _)| kind_of(array) == Kinds::ARRAY)?;
            (given, spread) = (others, elements(array));
            if given.len() + spread.len() > MAX_DIRECT_PARAMS
                || spread.last().is_some_and(|&last| gantry_cruby::is_keyword_hash(last))
            {
                return None;
            }
        }
        for part in [given, spread] {
            for &value in part {
                // One word at a time: a wider load would stall on the words that compiled code has just stored.
                arguments.values[arguments.end] = std::hint::black_box(value);
                arguments.end += 1;
            }
        }
        Some(())
    }
}

/// The top frame is complete, with the operands on its stack. They are gone afterwards.
pub extern "C" fn dispatch(context: Context, site: &DispatchSite) -> Value {
    let frame = context.frame();
    site.watch.iter().for_each(|watch| watch.count(frame));
    let operands = frame.operands(site.pops.into());
    let shortcut = match site.opcode {
        Opcode::ObjToString => Some(api::rb_vm_objtostring(frame.iseq().0, operands[0], site.call_data))
            .filter(|&text| text != Value::UNDEF),
        _ => site.has_shortcut.then(|| operators::shortcut(site.opcode, operands)).flatten(),
    };
    if let Some(result) = shortcut {
        site.count(0);
        frame.pop(operands.len());
        return result;
    }
    let call = Call { context, frame, site };
    if let Some(result) = (site.is_plain && gantry_cruby::is_single_ractor()).then(|| call.directly(operands)).flatten()
    {
        return result;
    }
    site.count(2);
    let through_vm = match site.opcode {
        Opcode::InvokeBlock
            if twins::is_twin(frame) && gantry_cruby::existing_name(Value(frame.env().link())).is_some() =>
        {
            let result = twins::yield_as_c(context, operands);
            frame.pop(operands.len());
            return result;
        }
        Opcode::InvokeBlock => return api::rb_vm_invokeblock(context.0, frame.0, site.call_data),
        Opcode::SendForward => api::rb_vm_sendforward,
        Opcode::InvokeSuper => api::rb_vm_invokesuper,
        Opcode::InvokeSuperForward => api::rb_vm_invokesuperforward,
        _ => api::rb_vm_send,
    };
    through_vm(context.0, frame.0, site.call_data, site.block)
}

/// Each method gives `None`, having done nothing, for a call that only the VM can make.
#[derive(Clone, Copy)]
struct Call<'a> {
    context: Context,
    frame: ControlFrame,
    site: &'a DispatchSite,
}

impl Call<'_> {
    #[inline]
    fn directly(self, operands: &[Value]) -> Option<Value> {
        let (site, arguments) =
            (self.site, &mut Arguments { values: [Value::NIL; MAX_DIRECT_PARAMS + 2], start: 0, end: 0 });
        site.collect(operands, arguments)?;
        if site.opcode == Opcode::InvokeBlock {
            return self.block(self.frame.env().method_block(), arguments);
        }
        let handler = match site.block {
            _ if site.flags.contains(CallFlags::BLOCK_ARGUMENT) => {
                Some(frames::block_handler(self.frame.peek(0), self.frame.env().method_block()))
                    .filter(|&handler| handler != Value::UNDEF.0)?
            }
            Value::FALSE => 0,
            _ => self.frame.block_handler(),
        };
        self.method(operands[0], site.name, site.flags.contains(CallFlags::FUNCTION), handler, arguments)
    }

    #[inline]
    fn method(
        self,
        receiver: Value,
        mut name: Id,
        mut sees_private: bool,
        handler: u64,
        arguments: &mut Arguments,
    ) -> Option<Value> {
        let class = class_of(receiver).non_null()?;
        loop {
            let key = CallKey { name, argc: arguments.as_slice().len(), sees_private, has_block: handler != 0 };
            let line = method_cache::find(class, key);
            return match line.target {
                Target::Ruby { env, extras } => {
                    if extras.is_for_missing {
                        // `send` and `&:name` report the call differently.
                        (arguments.start == 0).then(|| arguments.unshift(api::rb_id2sym(name)))?;
                        self.context.set_missing_reason(self.site.flags.missing_reason());
                    }
                    if extras.rest.is_some() || extras.block.is_some() {
                        self.gather(extras, handler, arguments);
                    }
                    Some(self.ruby(line.descriptor(), receiver, if env == 0 { handler } else { env }, arguments))
                }
                // See `yield_as_c`.
                Target::C(entry) if arguments.start != 0 && entry.is_renamed_by_program(name) => None,
                Target::C(entry) => Some(self.c(entry, receiver, handler, arguments.as_slice())),
                Target::Reader(name) => {
                    self.commit();
                    Some(gantry_cruby::get_ivar(receiver, name))
                }
                Target::Writer(name) => {
                    gantry_cruby::set_ivar(receiver, name, arguments.as_slice()[0]).inspect(|_| self.commit())
                }
                Target::Send if arguments.start == 0 => {
                    (name, sees_private) = (gantry_cruby::existing_name(arguments.shift()?)?, true);
                    continue;
                }
                Target::ProcCall if handler == 0 => self.block(receiver.0, arguments),
                Target::BlockCall if handler == 0 && operators::is_intact(self.site.opcode, 0, Core::Proc) => {
                    self.block(self.frame.env().method_block(), arguments)
                }
                _ => None,
            };
        }
    }

    /// Makes the rest and block parameters.
    #[inline(never)]
    fn gather(self, extras: Extras, handler: u64, arguments: &mut Arguments) {
        let (count, params) = (arguments.as_slice().len(), &mut arguments.values[arguments.start..]);
        if let Some(rest) = extras.rest.map(usize::from) {
            params[rest] = gantry_cruby::new_array(&params[rest..count.max(rest)]);
            params[rest + 1..].fill(Value::NIL);
        }
        if let Some(block) = extras.block {
            params[usize::from(block)] = api::rb_vm_bh_to_procval(self.context.0, handler);
        }
    }

    #[inline]
    fn block(self, handler: u64, arguments: &mut Arguments) -> Option<Value> {
        if handler & handler_tag::MASK == handler_tag::IFUNC {
            self.commit();
            return Some(yields::yield_to_c(self.context, handler, arguments.as_slice()));
        }
        let Some(block) = CapturedBlock::of(handler) else { return self.symbol(handler, arguments) };
        let unit = Unit::of(block.iseq)?;
        let (lead, given) = (unit.params.lead, arguments.as_slice());
        if block.is_lambda {
            (unit.params.size == lead && given.len() == lead).then_some(())?;
        } else if let [first] = *given {
            let params = unit.plain_block_params(std::slice::from_ref(&first))?;
            let slots = arguments.values[arguments.start..][..lead].iter_mut().enumerate();
            slots.for_each(|(index, slot)| *slot = params.get(index).copied().unwrap_or(Value::NIL));
        } else {
            unit.plain_block_params(given)?;
        }
        let entry = unit.main.as_deref()?;
        let descriptor =
            entry.descriptor(Value::FALSE, frame_flags::BLOCK | if block.is_lambda { frame_flags::LAMBDA } else { 0 });
        let result = self.ruby(&descriptor, block.receiver, block.env.0 | handler_tag::ISEQ, arguments);
        // The Proc owns the environment and the iseq.
        std::hint::black_box(handler);
        Some(result)
    }

    #[inline(never)]
    fn symbol(self, handler: u64, arguments: &mut Arguments) -> Option<Value> {
        let name = (arguments.start == 0).then(|| gantry_cruby::existing_name(Value(handler)))??;
        self.method(arguments.shift()?, name, false, 0, arguments)
    }

    #[inline]
    fn commit(self) {
        self.site.count(1);
        self.frame.pop(self.site.pops.into());
    }

    #[inline]
    fn ruby(self, descriptor: &Descriptor, receiver: Value, link: u64, arguments: &Arguments) -> Value {
        self.commit();
        let (entry, params) = (descriptor.entry(), arguments.values[arguments.start..].as_ptr());
        call_code(
            self.context,
            entry,
            entry.code.load(Acquire),
            receiver,
            std::ptr::from_ref(descriptor) as u64,
            link,
            params,
        )
    }

    fn c(self, entry: MethodEntry, receiver: Value, handler: u64, args: &[Value]) -> Value {
        type Invoker = extern "C" fn(Value, i32, u64, u64) -> Value;
        let (context, base) = (self.context, self.frame.sp() - 8 * u64::from(self.site.pops));
        let top = base + 8 * (1 + args.len() as u64);
        context.ensure_room(top);
        self.commit();
        (0..).zip([receiver].iter().chain(args)).for_each(|(index, value)| write_stack(base + 8 * index, value.0));
        context.push_frame(IseqRef(Value::FALSE), 0, receiver, top, [entry.0.0, handler, frame_flags::C_METHOD]);
        // SAFETY: the VM chose the invoker for the function's arity, which the cache has checked.
        let result = unsafe { std::mem::transmute::<u64, Invoker>(entry.invoker()) }(
            receiver,
            args.len() as i32,
            base + 8,
            entry.function(),
        );
        if gantry_cruby::traces_c_calls() {
            api::rb_full_cfunc_return(context.0, result);
            self.frame.pop(1);
        }
        context.set_frame(self.frame);
        result
    }
}

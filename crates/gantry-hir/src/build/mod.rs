//! Bytecode to HIR, by abstract interpretation.
//!
//! The builder keeps the interpreter's frames as SSA values. Inlining pushes one more abstract frame and translates
//! the callee in place, so a block's captured locals are ordinary values and `break` is an ordinary jump.
//!
//! Two rules keep exits exact. An instruction changes the abstract state only when it finishes, so any check inside
//! it can restart it in the interpreter. And a call to unaudited code is the last step of its instruction, so the
//! interpreter can take over right after it.

mod arguments;
mod blocks;
mod builtins;
mod calls;
mod cases;
mod control;
mod emit;
mod flow;
mod frames;
mod inlining;
mod instructions;
mod ivars;
mod jumps;
mod keywords;
mod locals;
mod objects;
mod sends;
mod state;
mod symbol_blocks;
mod twins;

pub use builtins::builtin_names;

use crate::*;
use flow::Flow;
use gantry_bytecode::{CallInfo, Event, Iseq, Opcode, Profile, Start, Value, Vm};
use gantry_options::Pass;
use gantry_stats::{CompileError, Counter, SendFallback, Total};
use rustc_hash::FxHashMap;
use state::{Edge, State};
use std::rc::Rc;
use std::sync::Arc;

/// A longer method or block stays interpreted.
pub const MAX_INSTRUCTIONS: usize = 10_000;
pub const HOT_CALLS: u64 = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub iseq: Value,
    pub start: Start,
    /// How often this start has been compiled before.
    pub generation: u32,
    /// The program is large, so its code should be small.
    pub is_thrifty: bool,
    /// Keeps this compilation quick by inlining little. Calls that could have been inlined are counted at this address,
    /// and the code exits when `HOT_CALLS` more have been made.
    pub call_counter: Option<u64>,
    pub skip: &'a [Pass],
    /// Seeds exits that are taken without need.
    pub stress: Option<u64>,
}

/// Where the frame of a block finds the locals around it, and the frame of a method its block.
#[derive(Clone, Copy)]
enum Link {
    /// Through `Frame::link`, at run time.
    Dynamic,
    /// The same, for the twin of a C method. Its checks count as those of the instruction that called it.
    Twin,
    /// A literal block or a clause of the scope with this index.
    Parent(usize),
}

/// What the builder keeps about a frame while it translates the frame's code.
struct Scope {
    frame: FrameId,
    iseq: Arc<Iseq>,
    profile: Arc<Profile>,
    flow: Option<Rc<Flow>>,
    link: Link,
    /// The locals are read and written in the frame's environment, because other code can reach them.
    is_in_memory: bool,
    is_lambda: bool,
    /// How often the frame is expected to start for each run of the outermost one.
    weight: f32,
    /// Its own instructions translated so far.
    size: usize,
    /// The lexical scope of the method, if it is known.
    lexical_scope: Option<Value>,
    /// The call whose arguments a `...` parameter holds.
    forwarded: Option<CallInfo>,
    /// For an `ensure` clause, the jump that runs it.
    jump: Option<jumps::Jump>,
    /// The node of `flow` and the instruction being translated.
    node: usize,
    insn: usize,
    /// Edges that wait for their node of `flow`.
    waiting: FxHashMap<usize, Vec<Edge>>,
    headers: FxHashMap<usize, Block>,
    /// Paths that have finished the current instruction.
    finished: Vec<Edge>,
    /// Paths that need the current instruction's generic form, and why.
    deferred: Vec<Edge>,
    fallback: Option<(SendFallback, Option<Counter>)>,
}

struct Builder<'a> {
    vm: &'a dyn Vm,
    request: Request<'a>,
    f: Function,
    block: Block,
    state: State,
    scopes: Vec<Scope>,
    /// The latest snapshot of each frame, to share with the next.
    snapshots: FxHashMap<FrameId, StateId>,
    captures: FxHashMap<Value, Rc<locals::Captures>>,
    /// Bytecode instructions translated so far.
    size: usize,
    random: u64,
}

pub fn build(vm: &dyn Vm, request: Request<'_>) -> Result<Function, CompileError> {
    let iseq = vm.iseq(request.iseq);
    if iseq.is_traced {
        return Err(CompileError::Traced);
    }
    if iseq.insns.len() > MAX_INSTRUCTIONS {
        return Err(CompileError::TooLarge);
    }
    let flow = Flow::new(vm, &iseq, request.start.pc()).ok_or(CompileError::Unsupported)?;
    let mut f = Function::new(request.start, iseq.params.size, vm.core(gantry_bytecode::Core::Array));
    let counter = |total: Total| vm.counter(Event::Total(total.into()));
    f.counters = (|| {
        Some(Counters {
            guards: counter(Total::Guards)?,
            frame_pushes: counter(Total::FramePushes)?,
            frame_writes: counter(Total::FrameWrites)?,
        })
    })();
    let mut builder = Builder {
        vm,
        request,
        f,
        block: Function::ENTRY,
        state: State::default(),
        scopes: Vec::new(),
        snapshots: FxHashMap::default(),
        captures: FxHashMap::default(),
        size: 0,
        random: request.stress.unwrap_or(0),
    };
    builder.enter_outermost(iseq);
    builder.translate_body(flow);
    Ok(builder.f)
}

impl Builder<'_> {
    fn scope(&self) -> &Scope {
        self.scopes.last().expect("the outermost scope is never left")
    }

    fn scope_mut(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the outermost scope is never left")
    }

    fn insn(&self) -> &gantry_bytecode::Insn {
        &self.scope().iseq.insns[self.scope().insn]
    }

    fn is_in_twin(&self) -> bool {
        matches!(self.scope().link, Link::Twin)
    }

    /// The innermost scope that is not a twin's.
    fn responsible_scope(&self) -> &Scope {
        self.scopes.iter().rfind(|scope| !matches!(scope.link, Link::Twin)).expect("the outermost scope is no twin")
    }

    fn site(&self) -> gantry_bytecode::Site {
        let scope = self.responsible_scope();
        gantry_bytecode::Site { iseq: scope.iseq.handle, pc: scope.iseq.insns[scope.insn].pc }
    }

    fn failures(&self) -> gantry_bytecode::Failures {
        self.responsible_scope().profile.failures_at(self.site().pc)
    }

    /// A twin has no profile of its own. A send in it is much like the one that it serves, which also knows about
    /// its yields if the block is an argument.
    fn site_profile(&self) -> Option<&gantry_bytecode::SiteProfile> {
        let profile = self.responsible_scope().profile.site(self.site().pc)?;
        match (self.scope().link, self.insn().opcode) {
            (Link::Twin, Opcode::InvokeBlock) => profile.elements.as_deref(),
            (Link::Twin, opcode) if opcode != Opcode::SendWithoutBlock => None,
            _ => Some(profile),
        }
    }

    fn runs(&self, pass: Pass) -> bool {
        !self.request.skip.contains(&pass)
    }
}

//! Text to iseqs and profiles. The crate's documentation describes the syntax.

use crate::names::Names;
use anyhow::{Context, Result, bail};
use gantry_bytecode::*;
use std::collections::HashMap;
use std::sync::Arc;

const FIRST_ISEQ: u64 = 0x10_0000;
const ISEQ_SPACING: u64 = 0x1000;

pub struct ToyMethod {
    pub iseq: Arc<Iseq>,
    pub profile: Arc<Profile>,
    /// The names of the locals, parameters first.
    pub locals: Vec<String>,
}

pub fn assemble(source: &str, names: &Names) -> Result<Vec<ToyMethod>> {
    let lines = source.lines().filter(|line| !line.trim_start().starts_with('#'));
    let statements = lines.flat_map(|line| line.split(';')).map(|text| text.split_whitespace().collect::<Vec<_>>());
    let statements: Vec<_> = statements.filter(|words| !words.is_empty()).collect();
    let definitions = statements.chunk_by(|_, next| next[0] != "def").zip(0..);
    definitions.map(|(lines, index)| method(lines, Value(FIRST_ISEQ + ISEQ_SPACING * index), names)).collect()
}

fn method(statements: &[Vec<&str>], handle: Value, names: &Names) -> Result<ToyMethod> {
    let ["def", label, ref variables @ ..] = statements[0][..] else { bail!("a method starts with `def NAME`") };
    let params = variables.iter().take_while(|&&name| name != "|").count();
    let locals = variables.iter().filter(|&&name| name != "|").map(|&name| name.to_owned()).collect();
    let mut body =
        Body { names, locals, insns: Vec::new(), sites: Vec::new(), labels: HashMap::new(), jumps: Vec::new() };
    let env_escapes = statements.get(1).is_some_and(|words| words[..] == ["captured"]);
    for words in &statements[1 + usize::from(env_escapes)..] {
        body.statement(words).with_context(|| format!("in {label}, at `{}`", words.join(" ")))?;
    }
    for (index, target) in body.jumps {
        let pc = body.labels.get(target).with_context(|| format!("{label} has no label {target}"))?;
        body.insns[index].operands[0] = (i64::from(*pc) - i64::from(body.insns[index].next_pc())) as u64;
    }
    let iseq = Iseq {
        handle,
        label: label.into(),
        code_address: handle.0 + ISEQ_SPACING / 2,
        params: Params { size: params, lead: params, ..Params::default() },
        locals: body.locals.len() as u32,
        // No instruction pushes more than one operand.
        stack_max: body.insns.len() as u32,
        insns: body.insns,
        ..Iseq::default()
    };
    let profile = Profile { is_collecting: true, sites: body.sites, env_escapes, ..Profile::default() };
    Ok(ToyMethod { iseq: iseq.into(), profile: profile.into(), locals: body.locals })
}

struct Body<'a> {
    names: &'a Names,
    locals: Vec<String>,
    insns: Vec<Insn>,
    sites: Vec<(u32, SiteProfile)>,
    labels: HashMap<&'a str, u32>,
    /// The index of each jump, and the label that it goes to.
    jumps: Vec<(usize, &'a str)>,
}

impl<'a> Body<'a> {
    fn statement(&mut self, words: &[&'a str]) -> Result<()> {
        use Opcode::*;
        let pc = self.insns.last().map_or(0, Insn::next_pc);
        if let Some(label) = words[0].strip_suffix(':').filter(|_| words.len() == 1) {
            self.labels.insert(label, pc);
            return Ok(());
        }
        let opcode = *Opcode::ALL.iter().find(|opcode| opcode.name() == words[0]).context("no such instruction")?;
        let operand = match (opcode, &words[1..]) {
            (PutNil | PutSelf | Pop | Dup | Swap | Leave, []) => 0,
            (PutObject, [text]) => literal(text).context("not an immediate")?.0,
            (NewArray, [count]) => count.parse()?,
            (GetLocal | SetLocal, [name]) => {
                let later = self.locals.iter().rev().position(|local| local == name).context("no such local")?;
                u64::from(ENV_WORDS) + later as u64
            }
            (Jump | BranchIf | BranchUnless | BranchNil, [label]) => {
                self.jumps.push((self.insns.len(), label));
                0
            }
            (Send, [name, receivers, arguments @ ..]) => return self.send(pc, name, receivers, arguments),
            _ => bail!("the toy VM has no such form"),
        };
        self.insns.push(Insn { pc, opcode, operands: [operand, 0, 0], call: None });
        Ok(())
    }

    fn send(&mut self, pc: u32, name: &str, receivers: &str, arguments: &[&str]) -> Result<()> {
        let mut site = SiteProfile { samples: 1, frequency: 1.0, ..SiteProfile::default() };
        for receiver in self.samples(receivers)? {
            site.receivers.record(receiver);
        }
        for (kinds, seen) in site.arguments.iter_mut().zip(arguments) {
            *kinds = self.samples(seen)?.iter().map(|sample| sample.kind).collect();
        }
        self.sites.push((pc, site));
        let (name, argc) = (self.names.intern(name), arguments.len());
        let call = CallInfo { name, flags: CallFlags::SIMPLE, argc, ..CallInfo::default() };
        self.insns.push(Insn { pc, opcode: Opcode::SendWithoutBlock, operands: [0; 3], call: Some(call.into()) });
        Ok(())
    }

    fn samples(&self, alternatives: &str) -> Result<Vec<Receiver>> {
        let sample = |name: &str| {
            if name.starts_with(char::is_uppercase) {
                return Some(Receiver { class: self.names.class(name), kind: Kinds::OBJECT, shape: 0 });
            }
            let kind = Kinds::from_name(&name.to_uppercase())?;
            Some(Receiver { class: self.names.class_of(kind)?, kind, shape: 0 })
        };
        alternatives.split('|').map(|name| sample(name).with_context(|| format!("no such kind: {name}"))).collect()
    }
}

fn literal(text: &str) -> Option<Value> {
    match text {
        "true" => Some(Value::TRUE),
        "false" => Some(Value::FALSE),
        _ if text.contains('.') => Value::flonum(text.parse().ok()?),
        _ => Value::try_fixnum(text.parse().ok()?),
    }
}

//! Removes block parameters that only ever get one value, and merges blocks that always follow each other.

use crate::*;

pub(super) fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    while cfg.order.iter().fold(false, |changed, &block| remove_redundant_params(f, &cfg, block) | changed) {}
    for &block in &cfg.order {
        while let [next] = f.blocks[block].successors[..] {
            let stays_as_hot = f.blocks[block].is_cold || !f.blocks[next].is_cold;
            if cfg.predecessors[next].len() > 1 || !stays_as_hot {
                break;
            }
            let absorbed = std::mem::take(&mut f.blocks[next]);
            let data = &mut f.blocks[block];
            data.insns.pop();
            data.insns.extend(absorbed.insns);
            data.successors = absorbed.successors;
        }
    }
    f.apply_replacements();
}

fn remove_redundant_params(f: &mut Function, cfg: &Cfg, block: Block) -> bool {
    let jumps: Vec<Val> = cfg.predecessors[block].iter().map(|&from| f.terminator(from)).collect();
    let before = f.blocks[block].params.len();
    for index in (0..before).rev() {
        let param = f.blocks[block].params[index];
        let args: Vec<Val> =
            jumps.iter().map(|&jump| f.resolve(f[jump].args[index])).filter(|&arg| f.origin(arg) != param).collect();
        if args.iter().all(|&arg| arg == args[0]) {
            f.replace(param, args[0]);
            remove_param(f, &jumps, block, index);
        }
    }
    f.blocks[block].params.len() < before
}

pub(super) fn remove_param(f: &mut Function, jumps: &[Val], block: Block, index: usize) {
    f.blocks[block].params.remove(index);
    for &jump in jumps {
        f.insns[jump].args.remove(index);
    }
}

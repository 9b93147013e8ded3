//! Shrinking a list while a failure lasts.

use anyhow::Result;

/// The part of `candidates` that a failure needs, given that it occurs with `kept` and all of `candidates`, and not
/// with `kept` alone. One culprit takes at most two tests per halving; culprits that fail only together are all found.
pub fn minimize<T: Clone>(
    kept: &[T],
    candidates: &[T],
    fails: &mut impl FnMut(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    if candidates.len() <= 1 {
        return Ok(candidates.to_vec());
    }
    let (left, right) = candidates.split_at(candidates.len() / 2);
    for half in [left, right] {
        if fails(&[kept, half].concat())? {
            return minimize(kept, half, fails);
        }
    }
    let from_left = minimize(&[kept, right].concat(), left, fails)?;
    let from_right = minimize(&[kept, &from_left].concat(), right, fails)?;
    Ok([from_left, from_right].concat())
}

#[cfg(test)]
mod tests {
    use super::minimize;

    fn search(count: u32, culprits: &[u32]) -> (Vec<u32>, u32) {
        let mut tests = 0;
        let found = minimize(&[], &Vec::from_iter(0..count), &mut |list| {
            tests += 1;
            Ok(culprits.iter().all(|culprit| list.contains(culprit)))
        });
        (found.unwrap(), tests)
    }

    #[test]
    fn finds_every_set_of_culprits() {
        for bits in 1..1 << 7 {
            let culprits: Vec<_> = (0..7).filter(|i| bits >> i & 1 == 1).collect();
            assert_eq!(search(7, &culprits).0, culprits);
        }
    }

    #[test]
    fn takes_logarithmic_time() {
        assert_eq!(search(4096, &[4095]), (vec![4095], 24));
    }
}

use crate::support::*;
use gantry_memory::Installed;
use std::thread;

#[test]
fn small_functions_share_pages_that_are_never_left_writable() {
    let mut region = region(64 << 20);
    assert_eq!(resident_pages(&region), 0);
    let functions: Vec<_> = (0..100).map(|n| Function::adder(n).install(&mut region).unwrap()).collect();
    for (n, function) in (0..).zip(&functions) {
        assert_eq!(call(function, 1000), 1000 + n);
    }
    assert_eq!(resident_pages(&region), 1);
    assert_eq!(permissions(&region), ["r-xp", "---p"]);
}

#[test]
fn code_installed_on_one_thread_runs_on_another() {
    let mut region = region(1 << 20);
    let function = thread::scope(|scope| scope.spawn(|| Function::adder(2).install(&mut region)).join().unwrap());
    assert_eq!(call(&function.unwrap(), 3), 5);
}

#[test]
fn freeing_returns_whole_pages_and_keeps_the_neighbours() {
    let mut region = region(1 << 20);
    let before = Function::adder(1).install(&mut region).unwrap();
    let large = Function::adder(2).install_padded(&mut region, 10 * page_size(), 16).unwrap();
    let after = Function::adder(3).install(&mut region).unwrap();
    assert_eq!(resident_pages(&region), 11);

    let address = large.address();
    region.free(large);
    assert_eq!(resident_pages(&region), 2);
    assert_eq!((call(&before, 0), call(&after, 0)), (1, 3));

    let reused = Function::adder(4).install(&mut region).unwrap();
    assert_eq!((reused.address(), call(&reused, 0)), (address, 4));
}

#[test]
fn random_installs_and_frees_keep_every_function_intact_and_lose_no_space() {
    let adders: Vec<_> = (0..64).map(Function::adder).collect();
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut region = region(256 << 10);
        let mut live: Vec<(Installed, i64)> = Vec::new();
        for _ in 0..1000 {
            if !live.is_empty() && random.u8(..10) < 4 {
                region.free(live.swap_remove(random.usize(..live.len())).0);
            } else {
                let (amount, alignment) = (random.usize(..adders.len()), 1 << random.u8(..9));
                let size = if random.u8(..5) == 0 { random.usize(..12_000) } else { random.usize(..300) };
                match adders[amount].install_padded(&mut region, size, alignment) {
                    Ok(function) => {
                        assert!(function.address().is_multiple_of(alignment as usize), "seed {seed}");
                        live.push((function, amount as i64));
                    }
                    Err(error) => assert_eq!(error.kind(), std::io::ErrorKind::OutOfMemory, "seed {seed}"),
                }
            }
            live.sort_by_key(|(function, _)| function.address());
            assert!(live.is_sorted_by(|(a, _), (b, _)| a.address() + a.size() <= b.address()), "seed {seed}");
            assert!(live.iter().all(|(function, amount)| call(function, 0) == *amount), "seed {seed}");
            let code_bytes: usize = live.iter().map(|(function, _)| function.size()).sum();
            assert!((code_bytes..=code_bytes + 15 * live.len()).contains(&region.used_bytes()), "seed {seed}");
        }
        live.into_iter().for_each(|(function, _)| region.free(function));
        assert_eq!((region.used_bytes(), resident_pages(&region)), (0, 0), "seed {seed}");
        let whole_region = region.range().len();
        adders[0].install_padded(&mut region, whole_region, 16).unwrap();
    }
}

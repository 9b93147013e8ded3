use std::fs;

use gantry_stats::{Inlined, Site, Snapshot};

fn sample() -> Snapshot {
    let mut snapshot = Snapshot::new();
    snapshot.add("side_exit_count", u64::MAX);
    snapshot.add("counter_from_the_future", 7);
    let (file, method) = ("/app/caf\u{e9}.rb".to_owned(), "total".to_owned());
    snapshot.sites.push(Site { key: "exit_overflow".into(), file: file.clone(), line: 3, method, count: 5 });
    snapshot.inlined.push(Inlined { callee: "price".into(), into: "total".into(), file, line: 3, polymorphic: true });
    snapshot
}

fn sample_json() -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    sample().write(file.path()).unwrap();
    fs::read_to_string(file.path()).unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Snapshot, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Snapshot::read(&file).map_err(|error| error.to_string())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let json = sample_json();
    let sorted_and_compact = serde_json::from_str::<serde_json::Value>(&json).unwrap().to_string();
    let windows = format!("\u{feff}{}", json.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [json.into_bytes(), sorted_and_compact.into_bytes(), windows.into_bytes(), utf16] {
        assert_eq!(read(bytes), Ok(sample()));
    }
}

#[test]
fn counters_are_top_level_keys() {
    let value: serde_json::Value = serde_json::from_str(&sample_json()).unwrap();
    assert_eq!((value["format_version"].as_u64(), value["compiled_iseq_count"].as_u64()), (Some(1), Some(0)));
}

#[test]
fn a_bad_file_gets_its_own_error() {
    let json = sample_json();
    for (text, expected) in [
        ("", "empty or truncated"),
        (&json[..200], "empty or truncated"),
        ("Gantry stats\n", "not a Gantry stats file"),
        ("[1]", "not a Gantry stats file"),
        (r#"{"compiled_iseq_count": 3}"#, "not a Gantry stats file"),
        (r#"{"format": "gantry-stats", "format_version": 2, "sites": 0}"#, "format version 2"),
        (&json.replace("\"send_count\": 0", "\"send_count\": -1"), "\"send_count\" is -1"),
        (&json.replace("\"method\"", "\"name\""), "missing field `method`"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let error = Snapshot::read("no-such.json").unwrap_err().to_string();
    assert!(error.starts_with("no-such.json: cannot read"), "{error}");
}

#[test]
fn writing_keeps_a_link_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("stats.json"), folder.path().join("link.json"));
    Snapshot::new().write(&target).unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    sample().write(&link).unwrap();
    assert_eq!(Snapshot::read(&target).unwrap(), sample());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn merging_adds_counters_and_sites() {
    let mut sum = sample();
    sum.merge(&sample());
    assert_eq!((sum.get("counter_from_the_future"), sum.get("side_exit_count")), (14, u64::MAX));
    assert_eq!((sum.sites.len(), sum.sites[0].count, sum.inlined.len()), (1, 10, 1));
}

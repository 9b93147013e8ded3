use std::fs;

use gantry_stats::{CachedSend, Inlined, Site, Snapshot, TABLES};

use crate::Sandbox;

fn save(sandbox: &Sandbox, name: &str, snapshot: &Snapshot) {
    let path = sandbox.0.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    snapshot.write(path).unwrap();
}

fn exits(count: u64) -> Snapshot {
    let mut snapshot = Snapshot::new();
    snapshot.add("side_exit_count", count);
    snapshot
}

fn site(file: &str, line: u32, method: &str, count: u64) -> Site {
    Site { key: CachedSend::Megamorphic.key().into(), file: file.into(), line, method: method.into(), count }
}

#[test]
fn diff_answers_with_its_exit_status() {
    let sandbox = Sandbox::new();
    save(&sandbox, "a.json", &exits(1000));
    save(&sandbox, "b.json", &exits(1200));
    sandbox.gantry("diff a.json b.json").expect(1, "1,000  1,200  +20.0%  REGRESSED");
    sandbox.gantry("diff b.json a.json").expect(0, "improved");
    for option in ["--threshold=20", "--threshold 25%", "--slack=200", "--ignore=side_exit_count"] {
        sandbox.gantry(&format!("diff a.json b.json {option}")).expect(0, "No counter regressed");
    }
    sandbox.gantry("diff a.json b.json --threshold=NaN").expect(2, "expected a percentage");
    sandbox.gantry("diff a.json b.json --watch=sends").expect(2, "there is no counter \"sends\"");
    sandbox.gantry("diff a.json").expect(2, "AFTER");
    sandbox.gantry("diff a.json b.json --after b.json").expect(2, "--after");
}

#[test]
fn workers_add_up() {
    let sandbox = Sandbox::new();
    save(&sandbox, "one.json", &exits(1000));
    save(&sandbox, "run/stats.json", &exits(400));
    save(&sandbox, "run/stats.42.json", &exits(600));
    sandbox.gantry("diff one.json run").expect(0, "1,000  1,000");
    sandbox.gantry("diff --before one.json --after run/stats.json run/stats.42.json").expect(0, "1,000  1,000");
    sandbox.gantry("show run ./run/stats.json one.json").expect(0, " 2,000\n");
    sandbox.gantry("report run one.json -o -").expect(0, ">2,000<");
}

#[test]
fn a_bad_file_is_an_error_and_not_a_regression() {
    let sandbox = Sandbox::new();
    save(&sandbox, "good.json", &exits(1));
    sandbox.write("cut.json", "{\"format\": \"gan");
    sandbox.write("package.json", "{\"name\": \"app\"}");
    for command in ["diff good.json", "report", "show"] {
        sandbox.gantry(&format!("{command} gone.json")).expect(2, "gone.json: cannot read");
        sandbox.gantry(&format!("{command} cut.json")).expect(2, "cut.json: the stats file is empty or truncated");
        sandbox.gantry(&format!("{command} package.json")).expect(2, "package.json: not a Gantry stats file");
    }
    sandbox.gantry("report good.json -o good.json").expect(2, "is a stats file");
}

#[test]
fn the_report_leads_to_the_busiest_line() {
    let sandbox = Sandbox::new();
    sandbox.write("shapes.rb", "def total(shapes)\r\n  shapes.sum { it.area }\r\nend\r\n");
    let sites = vec![site("/app/gone.rb", 9, "rare", 5), site("/app/shapes.rb", 2, "block in total", 95)];
    save(&sandbox, "stats.json", &Snapshot { sites, ..Snapshot::new() });

    sandbox.gantry("report stats.json --map-path /app=.").expect(0, "Wrote gantry-report.html");
    let page = fs::read_to_string(sandbox.0.path().join("gantry-report.html")).unwrap();
    let lines: Vec<_> = page.split("<article>").skip(1).collect();
    let advice = gantry_stats::entry(CachedSend::Megamorphic.key()).unwrap().advice;
    for text in ["shapes.rb:2", "95.0%", "<mark data-line=\"2\">  shapes.sum { it.area }</mark>", advice] {
        assert!(lines[0].contains(text), "{text} is not in {}", lines[0]);
    }
    assert!(lines[1].contains("The source was not found"));
    assert!(!sandbox.gantry("report stats.json --map-path /app=. --no-source -o -").stdout.contains("it.area"));
}

#[test]
fn a_line_with_several_methods_lists_each_reason_once() {
    let sandbox = Sandbox::new();
    let sites = vec![site("app.rb", 3, "name", 700), site("app.rb", 3, "email", 21)];
    save(&sandbox, "stats.json", &Snapshot { sites, ..Snapshot::new() });

    let run = sandbox.gantry("report stats.json -o -");
    run.expect(0, "and 1 more");
    run.expect(0, "<td class=\"number\">721</td>");
    assert!(!run.stdout.contains(">700<"));
}

#[test]
fn a_core_method_has_no_source_to_look_for() {
    let sandbox = Sandbox::new();
    save(&sandbox, "stats.json", &Snapshot { sites: vec![site("<internal:kernel>", 91, "tap", 5)], ..Snapshot::new() });

    let run = sandbox.gantry("report stats.json -o -");
    run.expect(0, "This is a core method");
    assert!(!run.stdout.contains("--map-path"));
}

#[test]
fn names_and_source_stay_text() {
    let sandbox = Sandbox::new();
    let markup = "<img src=x>{{ 6 * 7 }}";
    sandbox.write(markup, markup);
    let mut snapshot = Snapshot::new();
    snapshot.add(&format!("{}{markup}", gantry_stats::C_METHOD_PREFIX), 1);
    snapshot.sites.push(Site { key: markup.into(), ..site(markup, 1, markup, 1) });
    let text = || markup.to_owned();
    snapshot.inlined.push(Inlined { callee: text(), into: text(), file: text(), line: 1, polymorphic: true });
    save(&sandbox, "<img>.json", &snapshot);

    let page = sandbox.gantry("report <img>.json -o -").stdout;
    assert!(!page.contains("<img"));
    assert_eq!(page.matches("&lt;img src=x&gt;{{ 6 * 7 }}").count(), 8);
}

#[test]
fn counters_lists_the_whole_catalog() {
    let sandbox = Sandbox::new();
    let listing = sandbox.gantry("counters");
    for entry in TABLES.iter().flat_map(|table| table.entries) {
        listing.expect(0, &format!("{}\n      {}", entry.key, entry.meaning));
    }
    assert!(!sandbox.gantry("counters exit_guard").stdout.contains("send_count"));
    sandbox.gantry("counters no_such").expect(2, "no counter");
}

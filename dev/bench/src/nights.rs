//! A store that gains a sitting a night: its gate, its reports, its list and its packs.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use exam_format::layout::REGISTRY_DIR;

use crate::meter::{Cost, median};
use crate::setting::sized;
use crate::site::{Site, candidates, sitting};
use crate::table::{Filter, Table, figure};

const REPORT: &str = "report nightly --trust trust.json --out ../site";

struct Year {
    site: Site,
    nights: u32,
    table: Table<6>,
}

pub fn run(filter: &Filter) {
    if !filter.wants("a year") {
        return;
    }
    let table = Table::new(["command", "nights", "wall s", "CPU s", "peak MB", "CPU against"]);
    let mut year = Year { site: Site::new(candidates()), nights: 0, table };
    year.site.cli.trust_own_key();
    let early = year.gate("run with its gate", 3, None);
    for nights in [sized(36), sized(365)] {
        year.gate("run with its gate", nights, Some(early));
        year.read();
    }
    if let Some(copy) = std::env::var_os("EXAM_KEEP_YEAR") {
        let (top, mut link) = (year.site.cli.path(".."), Command::new("cp"));
        assert!(link.arg("-al").arg(top).arg(copy).status().unwrap().success());
    }

    let loose = year.usage();
    let names = String::from_iter((1..=year.nights).map(|night| format!(" {}", name(night))));
    year.row("pack, every night", year.site.time(&format!("pack{names}")), None);
    let packed = year.usage();
    year.row("list, packed", year.typical("list"), None);
    year.row("report, html, on record, packed", year.site.time(REPORT), None);
    year.gate("run with its gate, packed", year.nights + 2, Some(early));
    drop(year);

    let table = Table::new(["the store", "loose", "packed", "times less"]);
    let names = ["MB of disk", "files", "files, apart from the log's"];
    for (name, (loose, packed)) in names.into_iter().zip(loose.into_iter().zip(packed)) {
        table.row([name, &figure(loose), &figure(packed), &figure(loose / packed)]);
    }
}

fn name(night: u32) -> String {
    format!("nightly/{night:04}")
}

impl Year {
    fn sit(&mut self, flags: &str) -> Cost {
        self.nights += 1;
        self.site.time(&format!("run {} {flags}", sitting(&name(self.nights), 10, 200)))
    }

    /// The median of that night and those on either side. The other nights have no gate, since
    /// one false alarm would stay.
    fn gate(&mut self, row: &str, night: u32, early: Option<Cost>) -> Cost {
        while self.nights + 2 < night {
            self.sit("");
        }
        let cost = median([(); 3].map(|()| self.sit("--fail-on-drift")));
        self.row(row, cost, early.map(|early| ("night 3", early)));
        cost
    }

    fn read(&self) {
        self.row("list", self.typical("list"), None);
        let verifying = self.site.time("verify nightly --trust trust.json");
        self.row("verify", verifying, None);
        let afresh = self.site.time(&format!("{REPORT} --afresh"));
        self.row("report, html, --afresh", afresh, Some(("verify", verifying)));
        for format in ["html", "markdown"] {
            let cost = self.site.time(&format!("{REPORT} --format {format}"));
            self.row(&format!("report, {format}, on record"), cost, Some(("--afresh", afresh)));
        }
    }

    fn typical(&self, command: &str) -> Cost {
        median([(); 5].map(|()| self.site.time(command)))
    }

    fn row(&self, name: &str, cost: Cost, against: Option<(&str, Cost)>) {
        let [wall, cpu, peak] = [cost.wall_s, cost.cpu_s, cost.peak_mb].map(figure);
        let ratio = against.map(|(what, it)| format!("{} × {what}", figure(cost.cpu_s / it.cpu_s)));
        self.table.row([
            name,
            &self.nights.to_string(),
            &wall,
            &cpu,
            &peak,
            &ratio.unwrap_or_default(),
        ]);
    }

    /// The disk in MB, the files, and those that are not the log's.
    fn usage(&self) -> [f64; 3] {
        let [(bytes, files), (_, logs)] =
            ["", REGISTRY_DIR].map(|it| usage(&self.site.cli.path(it)));
        [bytes as f64 / 1e6, files as f64, (files - logs) as f64]
    }
}

/// The bytes of disk, and the files.
fn usage(path: &Path) -> (u64, u64) {
    let own = path.symlink_metadata().unwrap();
    let within = std::fs::read_dir(path).into_iter().flatten().map(|it| usage(&it.unwrap().path()));
    within.fold((own.blocks() * 512, own.is_file().into()), |sum, it| (sum.0 + it.0, sum.1 + it.1))
}

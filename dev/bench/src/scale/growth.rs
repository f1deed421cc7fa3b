//! Times a command at two sizes, and says whether its cost grows faster than its work.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use crate::meter::{Cost, median};
use crate::setting::sized;
use crate::site::Site;
use crate::table::{Filter, Table, figure};

const TIMES: u32 = 10;
/// A command is run again until it has had this long, or this many runs.
const ENOUGH: (Duration, usize) = (Duration::from_millis(500), 7);
/// How far two timings of the same work differ on a shared machine.
const NOISE: f64 = 1.25;

/// What commands are timed on. It is made at both sizes when a row first needs it.
pub struct Workload<'a> {
    sizes: [u32; 2],
    unit: &'static str,
    make: Box<dyn Fn(u32) -> Site + 'a>,
    made: OnceCell<[Site; 2]>,
}

impl<'a> Workload<'a> {
    pub fn new(usual: u32, unit: &'static str, make: impl Fn(u32) -> Site + 'a) -> Self {
        let sizes = [sized(usual), TIMES * sized(usual)];
        Self { sizes, unit, make: Box::new(make), made: OnceCell::new() }
    }

    /// For each process that `measure` times, its cost at both sizes.
    fn costs<const N: usize>(&self, measure: impl Fn(&Site, u32) -> [Cost; N]) -> [[Cost; 2]; N] {
        let sites = self.made.get_or_init(|| self.sizes.map(&self.make));
        let [small, large] = [0, 1].map(|at| typical(|| measure(&sites[at], self.sizes[at])));
        std::array::from_fn(|process| [small[process], large[process]])
    }
}

fn typical<const N: usize>(measure: impl Fn() -> [Cost; N]) -> [Cost; N] {
    let (started, mut runs) = (Instant::now(), vec![measure()]);
    while started.elapsed() < ENOUGH.0 && runs.len() < ENOUGH.1 {
        runs.extend([measure(), measure()]);
    }
    std::array::from_fn(|process| median(runs.iter().map(|run| run[process])))
}

pub struct Growth<'a> {
    filter: &'a Filter,
    table: Table<11>,
}

impl<'a> Growth<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        println!(
            "The last column names what grew more than the work: in bold if by over a quarter, which noise seldom does.\n"
        );
        let table = Table::new([
            "command",
            "input",
            "wall s",
            "CPU s",
            "peak MB",
            "CPU µs for each more",
            "work ×",
            "wall ×",
            "CPU ×",
            "memory ×",
            "above the work",
        ]);
        Self { filter, table }
    }

    /// A command whose work grows with its input.
    pub fn row(&self, name: &str, input: &Workload, measure: impl Fn(&Site, u32) -> Cost) {
        self.rows([name], input, |site, size| [measure(site, size)]);
    }

    /// Several processes that are timed together.
    pub fn rows<const N: usize>(
        &self,
        names: [&str; N],
        input: &Workload,
        measure: impl Fn(&Site, u32) -> [Cost; N],
    ) {
        if names.iter().any(|name| self.filter.wants(name)) {
            for (name, costs) in names.into_iter().zip(input.costs(measure)) {
                self.print(name, input, TIMES, costs);
            }
        }
    }

    /// A command that has the same work to do, however much lies around it.
    pub fn steady(&self, name: &str, input: &Workload, measure: impl Fn(&Site, u32) -> Cost) {
        if self.filter.wants(name) {
            let [costs] = input.costs(|site, size| [measure(site, size)]);
            self.print(name, input, 1, costs);
        }
    }

    /// A command whose input has only one size.
    pub fn fixed(&self, name: &str, measure: impl Fn() -> Cost) {
        if self.filter.wants(name) {
            let [cost] = typical(|| [measure()]);
            let [wall, cpu, peak] = [cost.wall_s, cost.cpu_s, cost.peak_mb].map(figure);
            self.table.row([name, "", &wall, &cpu, &peak, "", "", "", "", "", ""]);
        }
    }

    fn print(&self, name: &str, input: &Workload, work: u32, [small, large]: [Cost; 2]) {
        let measures = [
            ("wall", small.wall_s, large.wall_s),
            ("CPU", small.cpu_s, large.cpu_s),
            ("memory", small.peak_mb, large.peak_mb),
        ];
        let [wall, cpu, peak] =
            measures.map(|(_, from, to)| format!("{} → {}", figure(from), figure(to)));
        // To one decimal, so that a flag always agrees with the figure that is shown.
        let growths = measures.map(|(name, from, to)| (name, (10.0 * to / from).round() / 10.0));
        let flag = |(name, growth): &(&str, f64)| match growth / f64::from(work) {
            excess if excess > NOISE => Some(format!("**{name}**")),
            excess => (excess > 1.0).then(|| (*name).to_owned()),
        };
        let above = growths.iter().filter_map(flag).collect::<Vec<_>>().join(", ");
        let [wall_x, cpu_x, peak_x] = growths.map(|(_, growth)| format!("{growth:.1}"));
        let [from, to] = input.sizes;
        let each_us = 1e6 * (large.cpu_s - small.cpu_s) / f64::from(to - from);
        let each = if work > 1 { figure(each_us) } else { String::new() };
        let (input, work) = (format!("{from} → {to} {}", input.unit), work.to_string());
        self.table.row([
            name, &input, &wall, &cpu, &peak, &each, &work, &wall_x, &cpu_x, &peak_x, &above,
        ]);
    }
}

//! Hands the clauses to a SAT solver.

use batsat::{BasicSolver, Lit, SolverInterface, lbool};
use itertools::Itertools;

use super::{number, paragraph};

pub fn solve(prompt: &str) -> Option<String> {
    let count: u8 = number(prompt.strip_prefix("Each of the variables ")?, "1 to ", " ")?;
    let mut solver = BasicSolver::default();
    let variables = (0..count).map(|_| solver.new_var_default()).collect_vec();
    for line in paragraph(prompt, 1)? {
        let literal = |entry: &str| {
            let number: usize = entry.trim_start_matches('-').parse().ok()?;
            Some(Lit::new(*variables.get(number.checked_sub(1)?)?, !entry.starts_with('-')))
        };
        solver.add_clause_reuse(&mut line.split(' ').map(literal).collect::<Option<_>>()?);
    }
    (solver.solve_limited(&[]) == lbool::TRUE).then(|| {
        let true_ones = variables.iter().positions(|&v| solver.value_var(v) == lbool::TRUE);
        true_ones.map(|index| index + 1).join(", ")
    })
}

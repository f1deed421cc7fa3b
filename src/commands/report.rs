#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> anyhow::Result<u8> {
    anyhow::bail!("not built")
}

#[derive(clap::Args)]
pub struct GateArgs {
    /// Exit 4 if a model scores below this share, from 0 to 1
    #[arg(long, value_name = "SCORE")]
    fail_under: Option<f64>,
}

impl GateArgs {
    pub fn judge(&self, report: &exam_report::Report) -> u8 {
        let under = |least| report.standings().iter().any(|row| row.score.value() < least);
        if self.fail_under.is_some_and(under) { 4 } else { 0 }
    }
}

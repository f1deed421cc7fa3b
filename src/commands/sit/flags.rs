//! The flags of `run` and its steps, and how they are laid over a plan.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use exam_bank::Levels;
use exam_bank::set::Reading;
use exam_coordinator::{SittingPaths, Step};
use exam_format::BinderKind;
use exam_plan::{Count, ModelPlan, PACING, Plan, ReadingArgs, Samples, Span};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::commands::gates::GateArgs;
use crate::common::{StoreArgs, TrustArgs};
use crate::exit::UsageError;
use crate::role::job::JobArgs;

const PAPER: &str = "Paper (fixed once A is bound)";
const PLACES: &str = "Where things are";

/// The provider of a bare `--model ID` at `--endpoint`.
const OWN_ENDPOINT: &str = "endpoint";

#[derive(clap::Args)]
pub struct Args {
    /// A plan file, which flags outrank; or the name of a sitting to carry on
    #[arg(value_name = "PLAN.toml|NAME")]
    plan: Option<PathBuf>,
    /// A model to examine, such as openai/gpt-6-sol or control/solver (repeatable, or with commas)
    #[arg(long = "model", value_name = "PROVIDER/ID", value_delimiter = ',')]
    models: Vec<String>,
    /// The provider of every --model, which is then the bare id
    #[arg(long, requires = "models")]
    provider: Option<String>,
    /// The sitting's name, which may hold {date} or {time}; the same name again resumes it [default: the date and time]
    #[arg(long)]
    name: Option<String>,
    /// What {date} in the name stands for: YYYY-MM-DD, or the name of a CronJob's job, which also fixes {time} [default: today in UTC]
    #[arg(long, env = "EXAM_DATE", value_parser = schedule)]
    date: Option<Schedule>,
    /// Print one JSON object for each folder, and nothing else on standard output
    #[arg(long)]
    pub json: bool,
    /// Estimate tokens, cost and time; bind and ask nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Seal this model even if it cannot finish, with `error` for each missing reply (repeatable)
    #[arg(long, value_name = "LABEL")]
    allow_errors: Vec<String>,
    #[command(flatten)]
    pub trust: TrustArgs,

    /// How many questions [default: 20, all of a hand-written set, or 10 or more at each level of a range]
    #[arg(long, value_name = "K", help_heading = PAPER)]
    questions: Option<Count>,
    /// Difficulty from 1 to 12, or a range such as 1-12, which finds each model's reach [default: 1]
    #[arg(long, value_name = "L|A-B", help_heading = PAPER)]
    level: Option<Levels>,
    /// A family from `exam bank list` (repeatable, or with commas) [default: the first five, or for a range or a level above 5 those with twelve levels]
    #[arg(long, value_name = "NAME|all", value_delimiter = ',', help_heading = PAPER)]
    family: Vec<String>,
    /// Your own questions: a .js or .ts file, a directory of them, or a set in JSON, CSV, Parquet or xlsx
    #[arg(long, value_name = "PATH", help_heading = PAPER)]
    bank: Option<PathBuf>,
    /// Ask each question this many times, for a mean and pass@N [default: 1]
    #[arg(long, value_name = "N", help_heading = PAPER)]
    samples: Option<Samples>,
    /// Put this many worked examples, which are not on the paper, before each question [default: 0]
    #[arg(long, value_name = "N", help_heading = PAPER)]
    examples: Option<u32>,
    /// Bind only a commitment to the set, so that `exam publish` can show its score without its questions
    #[arg(long, help_heading = PAPER)]
    private: bool,
    /// With --private, also ask the rows that `exam publish` has opened
    #[arg(long, help_heading = PAPER)]
    keep_spent: bool,
    /// Who supplies the nonce: bitgraph, beacon or local [default: bitgraph]
    #[arg(long, value_name = "B", help_heading = PAPER)]
    binder: Option<BinderKind>,
    /// How far ahead a beacon request names its round
    #[arg(long, value_name = "T", help_heading = PAPER)]
    lead: Option<Span>,

    #[command(flatten)]
    reading: ReadingArgs,

    #[command(flatten)]
    pub for_every_model: ModelPlan,

    /// Stop asking after this long, and leave unfinished models open
    #[arg(long, value_name = "T", help_heading = PACING)]
    deadline: Option<Span>,
    /// The most that the whole sitting may cost, in the currency of the prices
    #[arg(long, value_name = "AMOUNT", help_heading = PACING)]
    budget: Option<f64>,
    /// LiteLLM's price table (model_prices_and_context_window.json), for models with no price of their own
    #[arg(long, value_name = "FILE", help_heading = PACING)]
    prices: Option<PathBuf>,
    /// If the sitting would cross BitGraph's daily epoch change, wait and start after it
    #[arg(long, help_heading = PACING)]
    pub wait_for_epoch: bool,

    #[command(flatten, next_help_heading = PLACES)]
    pub store: StoreArgs,
    /// A RabbitMQ broker with workers and graders on it [default: all in this process]
    #[arg(long, env = "EXAM_QUEUE", hide_env_values = true, value_name = "amqp://...", help_heading = PLACES)]
    pub queue: Option<String>,
    /// The models' server, such as http://localhost:8000/v1
    #[arg(long, value_name = "URL", help_heading = PLACES)]
    pub endpoint: Option<String>,
    /// A proctor to make the calls and vouch for the replies; its token comes from EXAM_PROCTOR_TOKEN
    #[arg(long, env = "EXAM_PROCTOR", hide_env_values = true, value_name = "URL", help_heading = PLACES)]
    proctor: Option<String>,
    /// The binder's service, in place of all its default hosts (repeatable)
    #[arg(long, env = "EXAM_BINDER_URL", hide_env_values = true, value_delimiter = ',', value_name = "URL", help_heading = PLACES)]
    binder_url: Vec<String>,
    #[command(flatten, next_help_heading = "Monitoring")]
    pub job: JobArgs,

    #[command(flatten, next_help_heading = "Gates")]
    pub gates: GateArgs,
}

impl Args {
    /// The plan with the flags laid over it and its name filled in.
    pub fn plan(&self, step: Step) -> Result<(String, Plan)> {
        let mut plan = match &self.plan {
            Some(word) => self.plan_or_name(word, step)?,
            None => Plan::default(),
        };
        let named = |id: &String| ModelPlan { model: self.qualified(id), ..ModelPlan::default() };
        plan.models.extend(self.models.iter().map(named));
        plan.questions = self.questions.or(plan.questions);
        plan.samples = self.samples.or(plan.samples);
        plan.examples = self.examples.or(plan.examples);
        plan.level = self.level.or(plan.level);
        plan.private |= self.private;
        plan.keep_spent |= self.keep_spent;
        plan.binder = self.binder.or(plan.binder);
        plan.lead = self.lead.or(plan.lead);
        plan.proctor = self.proctor.clone().filter(|url| !url.is_empty()).or(plan.proctor);
        plan.deadline = self.deadline.or(plan.deadline);
        plan.budget = self.budget.or(plan.budget);
        plan.prices = self.prices.clone().or(plan.prices);
        plan.allow_errors_by_flag = self.allow_errors.clone();
        if self.bank.is_some() || !self.family.is_empty() {
            (plan.bank, plan.families) = (self.bank.clone(), Vec::new());
            plan.family = self.family.clone();
        }
        Reading { kind: plan.kind, columns: plan.columns, shuffle: plan.shuffle } =
            self.reading.reading().or(&plan.reading());
        if !self.binder_url.is_empty() {
            plan.binder_url = self.binder_url.clone();
        }
        plan.name = self.name.clone().or(plan.name);
        let name = match &plan.name {
            Some(name) => self.date.clone().unwrap_or_default().fill(name),
            None if step.opens() => SittingPaths::new_name(),
            None => bail!(UsageError(
                "say which sitting with --name; `exam registry list` shows them".into()
            )),
        };
        Ok((name, plan))
    }

    fn plan_or_name(&self, word: &Path, step: Step) -> Result<Plan> {
        let shown = word.display();
        match word.extension().and_then(|end| end.to_str()) {
            Some("csv" | "jsonl" | "json" | "parquet" | "xlsx" | "gz" | "js") if word.is_file() => {
                bail!(UsageError(format!("{shown} is no plan: give questions as --bank {shown}")))
            }
            // A pipe is a plan too, as in `exam run <(make-plan)`.
            end if end == Some("toml") || word.exists() && !word.is_dir() => Ok(Plan::read(word)?),
            _ if step.opens() && !self.models.is_empty() => bail!(UsageError(format!(
                "there is no plan {shown}. Each model needs its own --model, and a name needs --name"
            ))),
            _ => Ok(Plan { name: Some(shown.to_string()), ..Plan::default() }),
        }
    }

    fn qualified(&self, id: &str) -> String {
        match &self.provider {
            Some(provider) => format!("{provider}/{id}"),
            None if self.endpoint.is_some() && !id.contains('/') => format!("{OWN_ENDPOINT}/{id}"),
            None => id.to_owned(),
        }
    }
}

/// When a job was meant to run, as far as that is given.
#[derive(Clone, Default)]
struct Schedule {
    day: Option<Date>,
    minute: Option<Timestamp>,
    job: Option<String>,
}

impl Schedule {
    /// A job keeps its `{time}` when it is retried, and so resumes its sitting.
    fn fill(&self, name: &str) -> String {
        let now = self.minute.unwrap_or_else(Timestamp::now);
        let day = self.day.unwrap_or_else(|| Offset::UTC.to_datetime(now).date());
        let time = self.minute.map(|minute| minute.strftime("%Y-%m-%dT%H%M%SZ").to_string());
        let time = time.or_else(|| Some(format!("{day}-{}", self.job.as_ref()?)));
        name.replace("{date}", &day.to_string())
            .replace("{time}", &time.unwrap_or_else(SittingPaths::new_name))
    }
}

/// Kubernetes ends a scheduled job's name with the minute it was scheduled for, counted from 1970.
/// A job that was started by hand has no such ending, and is today's.
fn schedule(text: &str) -> Result<Schedule, String> {
    if text.chars().all(|c| !c.is_ascii_alphabetic()) {
        let day = text.parse().map_err(|_| "expected YYYY-MM-DD")?;
        return Ok(Schedule { day: Some(day), ..Schedule::default() });
    }
    let end = text.rsplit('-').next().filter(|end| end.len() == 8);
    let plausible = end.and_then(|end| end.parse::<u32>().ok()).filter(|&it| it > 25_000_000);
    let scheduled =
        plausible.and_then(|minute| Timestamp::from_second(i64::from(minute) * 60).ok());
    Ok(Schedule { day: None, minute: scheduled, job: Some(text.into()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_takes_the_date_that_it_was_scheduled_for() {
        assert_eq!(schedule("2027-01-02").unwrap().fill("{date}"), "2027-01-02");
        let job = schedule("exam-nightly-29980810").unwrap();
        assert_eq!(job.fill("{date} {time}"), "2027-01-02 2027-01-02T001000Z");
        assert!(schedule("by-hand").unwrap().fill("{time}").ends_with("-by-hand"));
        assert!(schedule("2027-13-02").is_err());
    }
}

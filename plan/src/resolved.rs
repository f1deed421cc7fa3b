//! A plan with its defaults filled in, and held against the sitting that it resumes.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use exam_bank::{Bank, BankSpec, ComposeError, Part, PartSource};
use exam_format::{Api, BinderKind, Model, Price, Request, Settings, Source, limits};
use exam_messages::{Limits, Pace};

use crate::file::{Level, ModelPlan, Plan, likely_meant};
use crate::pacing::Pacing;
use crate::{BadPlan, nearest};

const TIMEOUT: Duration = Duration::from_mins(30);
const PATIENCE: Duration = Duration::from_mins(5);

pub struct ResolvedPlan {
    pub name: String,
    pub bank: Arc<Bank>,
    pub binder: BinderKind,
    pub members: Vec<PanelMember>,
    pub deadline: Option<Duration>,
    pub budget: Option<f64>,
    /// The providers whose address the plan or the flags give.
    pub addressed: Vec<String>,
    /// A is stored already.
    pub resumes: bool,
}

/// A member of the panel, with what may change from one run to the next.
#[derive(Debug, Clone)]
pub struct PanelMember {
    pub model: Model,
    pub pace: Pace,
    pub price: Option<Price>,
    pub allow_errors: bool,
    pub expect_tokens: Option<u32>,
    pub expect_time: Option<Duration>,
}

/// What the store holds of a sitting that is being resumed.
pub struct Earlier<'a> {
    pub request: &'a Request,
    pub bank: &'a Arc<Bank>,
    pub pacing: Pacing,
}

impl ResolvedPlan {
    /// `flags` outranks the plan for every model, and `address` is that of `--endpoint`.
    pub fn new(
        name: &str,
        plan: &mut Plan,
        flags: &ModelPlan,
        address: Option<&str>,
        stored: Option<Earlier>,
    ) -> Result<Self> {
        let inherited = stored.as_ref().filter(|_| !plan.from_file);
        let stored_panel: Vec<ModelPlan> =
            inherited.iter().flat_map(|stored| &stored.request.panel).map(Into::into).collect();
        if let Some(earlier) = inherited.filter(|_| plan.models.is_empty()) {
            plan.models = stored_panel.clone();
            earlier.pacing.fill(plan);
        }
        if let Some(address) = address {
            plan.send_to(address);
        }
        let addressed = plan.endpoints.iter().filter(|(_, endpoint)| endpoint.url.is_some());
        let stored_binder = stored.as_ref().map(|stored| stored.request.binder.kind());
        let resolved = Self {
            members: members(plan, flags, &stored_panel)?,
            bank: bank(plan, inherited.map(|stored| stored.bank), name)?,
            binder: plan.binder.or(stored_binder).unwrap_or_default(),
            deadline: plan.deadline.map(|span| span.0),
            budget: plan.budget,
            addressed: addressed.map(|(provider, _)| provider.clone()).collect(),
            resumes: stored.is_some(),
            name: name.into(),
        };
        resolved.check_budget()?;
        if let Some(stored) = &stored {
            resolved.require_same(stored.request, stored.bank)?;
        }
        Ok(resolved)
    }

    pub fn k(&self) -> u32 {
        self.bank.doc().k
    }

    /// Where the sitting will not be what its plan seems to ask for.
    pub fn surprises(&self, plan: &Plan) -> Vec<String> {
        let shortfall = plan.questions.filter(|asked| asked.0 > self.k()).map(|asked| {
            format!(
                "the bank holds {} questions, so the paper has those and not {}",
                self.k(),
                asked.0
            )
        });
        let is_solver =
            |member: &PanelMember| member.model.is_control() && member.model.id == "solver";
        let is_own = self.bank.doc().families.iter().any(|entry| entry.source != Source::BuiltIn);
        let no_ceiling = (is_own && self.members.iter().any(is_solver)).then(|| {
            "control/solver knows only the built-in families, so it is no ceiling on this bank"
                .into()
        });
        shortfall.into_iter().chain(no_ceiling).collect()
    }

    pub fn panel(&self) -> Vec<Model> {
        self.members.iter().map(|member| member.model.clone()).collect()
    }

    pub fn require_same(&self, request: &Request, bank: &Bank) -> Result<()> {
        let (was, now) = (bank.doc(), self.bank.doc());
        let change = if was.k != now.k {
            format!("it has {} questions, not {}", was.k, now.k)
        } else if was != now {
            "its bank has other families, levels or files".into()
        } else if request.binder.kind() != self.binder {
            format!("its binder is {}, not {}", request.binder.kind(), self.binder)
        } else if let Some(change) = panel_change(&request.panel, &self.panel()) {
            change
        } else {
            return Ok(());
        };
        refuse_change(&self.name, &change)
    }

    fn check_budget(&self) -> Result<(), BadPlan> {
        let Some(budget) = self.budget else { return Ok(()) };
        if !(budget.is_finite() && budget >= 0.0) {
            return Err(BadPlan("the budget must be an amount of 0 or more".into()));
        }
        for PanelMember { model, price, .. } in
            self.members.iter().filter(|member| !member.model.is_control())
        {
            let needed = match (price, model.settings.max_tokens) {
                (None, _) => {
                    "a price: give `price = { input = .., output = .. }` in the plan, or --price"
                }
                (_, None) => {
                    "a limit on each reply: give `max_tokens` in the plan, or --max-tokens"
                }
                _ => continue,
            };
            return Err(BadPlan(format!("to keep to a budget, {} needs {needed}", model.label)));
        }
        Ok(())
    }
}

fn refuse_change<T>(name: &str, change: &str) -> Result<T> {
    bail!(
        "the sitting {:?} exists, and its request cannot change: {change}. Resume it as it was, or choose another --name",
        name
    )
}

fn panel_change(was: &[Model], now: &[Model]) -> Option<String> {
    let describe = |model: &Model| {
        let settings = serde_json::to_string(&model.settings).expect("settings are plain data");
        format!("{}/{} by {:?} with {settings}", model.provider, model.id, model.api)
    };
    let mut unmatched: HashMap<_, _> = was.iter().map(|model| (&model.label, model)).collect();
    for model in now {
        match unmatched.remove(&model.label) {
            None => return Some(format!("{} is not on its panel", model.label)),
            Some(was) if was != model => {
                return Some(format!(
                    "{} is {}, not {}",
                    model.label,
                    describe(was),
                    describe(model)
                ));
            }
            Some(_) => {}
        }
    }
    unmatched.into_keys().min().map(|label| format!("its panel also has {label}"))
}

fn bank(plan: &Plan, inherited: Option<&Arc<Bank>>, name: &str) -> Result<Arc<Bank>> {
    let level = |level: Option<Level>| level.map(|level| level.0 as u8);
    let mut parts = Vec::new();
    for entry in &plan.families {
        let source = match (&entry.family, &entry.path) {
            (Some(family), None) => PartSource::BuiltIn(family.clone()),
            (None, Some(path)) => PartSource::Path(path.clone()),
            _ => bail!(BadPlan("each [[families]] entry has either `family` or `path`".into())),
        };
        parts.push(Part {
            source,
            count: entry.count.map(|count| count.0),
            level: level(entry.level),
        });
    }
    if let Some(path) = &plan.bank {
        parts.push(PartSource::Path(path.clone()).into());
    }
    let mut spec = BankSpec {
        questions: plan.questions.map(|count| count.0),
        level: level(plan.level).unwrap_or(1),
        parts,
    };
    if let Some(bank) = inherited {
        let doc = bank.doc();
        let k = *spec.questions.get_or_insert(doc.k);
        if k != doc.k {
            return refuse_change(name, &format!("it has {} questions, not {k}", doc.k));
        }
        if spec.parts.is_empty() {
            if plan.level.is_some() && doc.families.iter().any(|family| family.level != spec.level)
            {
                return refuse_change(name, &format!("its level is not {}", spec.level));
            }
            return Ok(bank.clone());
        }
        spec.level =
            level(plan.level).or(doc.families.first().map(|family| family.level)).unwrap_or(1);
    }
    match Bank::compose(&spec) {
        Err(ComposeError::Spec(problem)) => bail!(BadPlan(problem)),
        bank => Ok(Arc::new(bank?)),
    }
}

fn members(
    plan: &Plan,
    flags: &ModelPlan,
    stored: &[ModelPlan],
) -> Result<Vec<PanelMember>, BadPlan> {
    let top = ModelPlan {
        max_tokens: plan.max_tokens,
        concurrency: plan.concurrency,
        rpm: plan.rpm,
        tpm: plan.tpm,
        timeout: plan.timeout,
        patience: plan.patience,
        ..ModelPlan::default()
    };
    let mut entries = plan.models.clone();
    for entry in &mut entries {
        let same =
            stored.iter().find(|stored| stored.model == entry.model && entry.label.is_none());
        *entry = flags.clone().or(entry).or(same.unwrap_or(&top));
    }
    let mut members =
        entries.iter().map(|entry| member(plan, entry)).collect::<Result<Vec<_>, _>>()?;
    label(&mut members, &entries);
    let panel: Vec<_> = members.iter().map(|member| member.model.clone()).collect();
    Request::validate_panel(&panel)
        .map_err(|problem| BadPlan(format!("{problem}. A plan can give each model a `label`")))?;
    for wanted in &plan.allow_errors {
        let is_wanted = |(member, entry): &(&mut PanelMember, &ModelPlan)| {
            [&member.model.label, &entry.model].contains(&wanted)
        };
        let Some((member, _)) = members.iter_mut().zip(&entries).find(is_wanted) else {
            let meant =
                nearest(wanted, panel.iter().map(|model| &*model.label)).unwrap_or_default();
            return Err(BadPlan(format!(
                "--allow-errors: no model has the label {wanted:?}. Did you mean {meant:?}?"
            )));
        };
        member.allow_errors = true;
    }
    Ok(members)
}

fn member(plan: &Plan, entry: &ModelPlan) -> Result<PanelMember, BadPlan> {
    let bad = |problem: String| BadPlan(format!("the model {:?}: {problem}", entry.model));
    let Some((provider, id)) = entry.model.split_once('/') else {
        return Err(bad(format!(
            "write it as PROVIDER/ID. The providers are {}",
            exam_providers::names().join(", ")
        )));
    };
    let endpoint = plan.endpoints.get(provider);
    let api = match exam_providers::default_api(provider) {
        Some(Api::Control) => Some(Api::Control),
        usual => entry.api.or(endpoint.and_then(|endpoint| endpoint.api)).or(usual),
    };
    let api = api.or(endpoint.map(|_| Api::OpenaiChat)).ok_or_else(|| {
        let known =
            exam_providers::names().into_iter().chain(plan.endpoints.keys().map(String::as_str));
        let guess = match likely_meant(provider, known) {
            Some(meant) => format!("Did you mean {meant:?}?"),
            None => format!("The built-in ones are {}.", exam_providers::names().join(", ")),
        };
        bad(format!(
            "there is no provider {provider:?}. {guess} \
             For a server of your own, pass --endpoint URL or add [endpoints.{provider}] to a plan"
        ))
    })?;
    let number = |number: Option<NonZeroU32>| number.map(NonZeroU32::get);
    let mut model = Model {
        label: "unlabelled".into(),
        provider: provider.into(),
        api,
        id: id.into(),
        settings: Settings::default(),
    };
    // A control has no settings, so that flags meant for the models beside it pass it by.
    if !model.is_control() {
        model.settings = Settings {
            max_tokens: number(entry.max_tokens),
            temperature: entry.temperature,
            top_p: entry.top_p,
            seed: entry.seed,
            effort: entry.effort.clone(),
            thinking: entry.thinking,
            host: entry.host.clone(),
            stream: false,
        };
        exam_providers::complete(&mut model);
        model.settings.stream = entry.stream.unwrap_or(model.settings.stream);
    }
    if [entry.temperature, entry.top_p].iter().flatten().any(|number| !number.is_finite()) {
        return Err(bad("temperature and top_p must be numbers".into()));
    }
    if entry.price.is_some_and(|price| !price.is_valid()) {
        return Err(bad("prices must be amounts of 0 or more".into()));
    }
    if entry.timeout.is_some_and(|timeout| timeout.0.is_zero()) {
        return Err(bad("the timeout must be above 0".into()));
    }
    model.validate().map_err(bad)?;
    // This problem names the model itself.
    exam_rules::Rules::newest().validate(&model).map_err(BadPlan)?;
    let pace = Pace {
        model: Limits {
            concurrency: number(entry.concurrency),
            rpm: number(entry.rpm),
            tpm: number(entry.tpm),
        },
        endpoint: endpoint.map(|endpoint| endpoint.limits()).unwrap_or_default(),
        timeout: entry.timeout.map_or(TIMEOUT, |span| span.0),
        patience: entry.patience.map_or(PATIENCE, |span| span.0),
    };
    Ok(PanelMember {
        price: entry.price.filter(|_| !model.is_control()),
        model,
        pace,
        allow_errors: false,
        expect_tokens: number(entry.expect_tokens),
        expect_time: entry.expect_time.map(|span| span.0),
    })
}

/// A model without a label takes its id, with its provider first if it is a control or shares the id.
fn label(members: &mut [PanelMember], entries: &[ModelPlan]) {
    let plain = |text: &str| {
        let text = text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "-");
        text[text.len().saturating_sub(limits::LABEL_BYTES)..]
            .trim_start_matches(['.', '-'])
            .to_owned()
    };
    let mut uses = HashMap::<_, u32>::new();
    for (member, _) in members.iter().zip(entries).filter(|(_, entry)| entry.label.is_none()) {
        *uses.entry(plain(&member.model.id)).or_default() += 1;
    }
    for (PanelMember { model, .. }, entry) in members.iter_mut().zip(entries) {
        model.label = entry.label.clone().unwrap_or_else(|| {
            let id = plain(&model.id);
            if model.is_control() || uses[&id] > 1 { plain(&entry.model) } else { id }
        });
    }
}

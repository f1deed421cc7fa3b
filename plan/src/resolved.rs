//! A plan with its defaults filled in, and held against the sitting that it resumes.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use exam_bank::draw::Draw;
use exam_bank::set::Reading;
use exam_bank::{Bank, BankSpec, ComposeError, Levels, Part, PartSource};
use exam_format::text::excerpt;
use exam_format::{BinderKind, Model, Request, Source};
use exam_rules::Rules;

use crate::error::BadPlan;
use crate::file::Plan;
use crate::member::{PanelMember, members};
use crate::model::ModelPlan;
use crate::pacing::Pacing;
use crate::prices;
use crate::private::{NewSet, hide};
use crate::values::Level;

#[derive(Clone)]
pub struct ResolvedPlan {
    pub name: String,
    pub bank: Arc<Bank>,
    /// The newest, unless the sitting began under others.
    pub rules: &'static Rules,
    pub binder: BinderKind,
    pub members: Vec<PanelMember>,
    pub deadline: Option<Duration>,
    pub budget: Option<f64>,
    /// The providers whose address the plan or the flags give.
    pub addressed: Vec<String>,
    /// Those that had an address of their own when the sitting began, and are now given none.
    pub unaddressed: Vec<String>,
    /// For a private sitting that has not begun.
    pub new_set: Option<NewSet>,
    /// A is stored already.
    pub resumes: bool,
    /// The stored request or the plan names a proctor.
    pub is_proctored: bool,
    price_notes: Vec<String>,
    keeps_older_bank: bool,
}

/// What the store holds of a sitting that is being resumed.
pub struct Earlier<'a> {
    pub request: &'a Request,
    pub bank: &'a Arc<Bank>,
    pub rules: &'static Rules,
    pub pacing: Pacing,
    /// The providers that had an address of their own.
    pub addressed: &'a [String],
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
            earlier.pacing.keep_limits(plan);
        }
        if let Some(address) = address {
            plan.send_to(address, stored.as_ref().map(|stored| stored.addressed))?;
        }
        let addressed = plan.endpoints.iter().filter(|(_, endpoint)| endpoint.url.is_some());
        let addressed: Vec<_> = addressed.map(|(provider, _)| provider.clone()).collect();
        let once_addressed = stored.iter().flat_map(|stored| stored.addressed);
        let stored_binder = stored.as_ref().map(|stored| stored.request.binder.kind());
        let rules = stored.as_ref().map_or(Rules::newest(), |stored| stored.rules);
        let bound = stored.as_ref().map_or(&[][..], |stored| &stored.request.panel);
        let mut members = members(plan, flags, &stored_panel, bound, rules)?;
        prices::apply(plan, flags.price, &mut members)?;
        if let Some(stored) = &stored {
            stored.pacing.keep_money(&mut plan.budget, &mut members);
        }
        let (mut bank, new_set) = bank(plan, stored.as_ref().map(|stored| stored.bank), name)?;
        let kept = stored.as_ref().filter(|stored| is_same_but_newer(&bank, stored.bank));
        if let Some(stored) = kept {
            bank = stored.bank.clone();
        }
        let resolved = Self {
            price_notes: prices::settle(plan, &mut members),
            members,
            rules,
            bank,
            new_set,
            keeps_older_bank: kept.is_some(),
            binder: plan.binder.or(stored_binder).unwrap_or_default(),
            deadline: plan.deadline.map(|span| span.0),
            budget: plan.budget,
            unaddressed: once_addressed.filter(|it| !addressed.contains(it)).cloned().collect(),
            addressed,
            is_proctored: plan.proctor.is_some()
                || stored.as_ref().is_some_and(|stored| stored.request.proctor.is_some()),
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
        let held = self.k() / self.bank.doc().samples.unwrap_or(1);
        let shortfall = plan.questions.filter(|asked| asked.0 > held).map(|asked| {
            format!("the bank holds {held} questions, so the paper has those and not {}", asked.0)
        });
        let is_fixed = |member: &&PanelMember| {
            let settings = &member.model.settings;
            settings.seed.is_some() || settings.temperature == Some(0.0)
        };
        let alike = self.members.iter().find(is_fixed).filter(|_| held < self.k()).map(|member| {
            format!(
                "{} has a seed or a temperature of 0, so its samples may all be the same",
                member.model.label
            )
        });
        let is_solver =
            |member: &PanelMember| member.model.is_control() && member.model.id == "solver";
        let is_own = self.bank.doc().families.iter().any(|entry| entry.source != Source::BuiltIn);
        let no_ceiling = (is_own && self.members.iter().any(is_solver)).then(|| {
            "control/solver knows only the built-in families, so it is no ceiling on this bank"
                .into()
        });
        let older = self.keeps_older_bank.then(|| {
            "an earlier release began this sitting, so it keeps the questions that it stored, whatever the files say now".into()
        });
        shortfall
            .into_iter()
            .chain(alike)
            .chain(no_ceiling)
            .chain(older)
            .chain(self.price_notes.clone())
            .collect()
    }

    /// Each outage is waited out for as long as the most patient member would.
    pub fn patience(&self) -> Duration {
        self.members.iter().map(|member| member.pace.patience).max().unwrap_or_default()
    }

    pub fn panel(&self) -> Vec<Model> {
        self.members.iter().map(|member| member.model.clone()).collect()
    }

    /// With the default token limits as the check before A left them in this request.
    pub fn as_bound(&self, request: &Request) -> Self {
        let bound: HashMap<_, _> = request.panel.iter().map(|it| (&it.label, it)).collect();
        let mut plan = self.clone();
        for member in plan.members.iter_mut().filter(|member| member.limit_is_default) {
            if let Some(model) = bound.get(&member.model.label) {
                member.model.settings.max_tokens = model.settings.max_tokens;
            }
        }
        plan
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
                (None, _) if prices::service_tier(model).is_some() => {
                    "a price for its service_tier: give `price = { input = .., output = .. }` in the plan, --price, or --prices with a table that lists that tier"
                }
                (None, _) => {
                    "a price: give `price = { input = .., output = .. }` in the plan, --price, or --prices with a table that lists it"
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

/// Version 1 read and stored files in another way, so only the families' names and counts compare.
fn is_same_but_newer(composed: &Bank, stored: &Bank) -> bool {
    let is_first = |bank: &Bank| bank.doc().draw == Draw::oldest().name;
    let outline = |bank: &Bank| {
        let families = bank.doc().families.iter();
        Vec::from_iter(families.map(|it| (it.id.clone(), it.source, it.level, it.count)))
    };
    is_first(stored) && !is_first(composed) && outline(stored) == outline(composed)
}

fn refuse_change<T>(name: &str, change: &str) -> Result<T> {
    bail!(BadPlan(format!(
        "the sitting {name:?} exists, and its request cannot change: {change}. Resume it as it was, or choose another --name"
    )))
}

fn panel_change(was: &[Model], now: &[Model]) -> Option<String> {
    let describe = |model: &Model| {
        let settings = serde_json::to_string(&model.settings).expect("settings are plain data");
        let settings = excerpt(&settings, 600);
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

fn bank(plan: &Plan, bound: Option<&Arc<Bank>>, name: &str) -> Result<(Arc<Bank>, Option<NewSet>)> {
    let inherited = bound.filter(|_| !plan.from_file);
    let is_private = bound.map_or(plan.private, |bank| bank.doc().private.is_some());
    if is_private != plan.private && (plan.private || plan.from_file) {
        return refuse_change(name, if is_private { "it is private" } else { "it is not private" });
    } else if plan.keep_spent && !is_private {
        bail!(BadPlan("--keep-spent is for a sitting with --private".into()));
    }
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
            reading: Reading {
                kind: entry.kind,
                columns: entry.columns.clone(),
                shuffle: entry.shuffle,
            },
        });
    }
    parts.extend(plan.family.iter().map(|id| Part::from(PartSource::BuiltIn(id.clone()))));
    if let Some(path) = &plan.bank {
        parts.push(PartSource::Path(path.clone()).into());
    }
    exam_bank::set::apply(&plan.reading(), &mut parts).map_err(BadPlan)?;
    let stored = inherited.map(|bank| bank.doc());
    let samples =
        plan.samples.map(|count| count.0).or(stored.and_then(|doc| doc.samples)).unwrap_or(1);
    let examples = plan.examples.or(stored.and_then(|doc| doc.examples)).unwrap_or(0);
    let mut spec = BankSpec {
        questions: plan.questions.map(|count| count.0),
        parts,
        samples,
        examples,
        ..BankSpec::default()
    };
    let mut levels = plan.level;
    if let Some(bank) = inherited {
        let doc = bank.doc();
        let had_samples = doc.samples.unwrap_or(1);
        let k = *spec.questions.get_or_insert(doc.k / had_samples);
        // Spent rows may have made a private paper shorter than was asked.
        let k = if is_private { k.min(doc.k / had_samples) } else { k };
        let counts = [
            ("questions", doc.k / had_samples, k),
            ("samples", had_samples, samples),
            ("examples", doc.examples.unwrap_or(0), examples),
        ];
        if let Some((what, was, now)) = counts.into_iter().find(|count| count.1 != count.2) {
            return refuse_change(name, &format!("it has {was} {what}, not {now}"));
        }
        let stored = Levels::spanning(&doc.families);
        if spec.parts.is_empty() {
            // A paper of one question has only the lowest level of its range.
            let shown = |asked: Levels| if k == 1 { (*asked.each().start()).into() } else { asked };
            if let Some((stored, asked)) = stored.zip(levels).filter(|it| it.0 != shown(it.1)) {
                return refuse_change(name, &format!("its level is not {asked}, but {stored}"));
            }
            return Ok((bank.clone(), None));
        }
        levels = levels.or(stored);
    }
    let compose = |spec: BankSpec| match spec
        .at(levels.unwrap_or_default())
        .and_then(|spec| exam_authoring::compose(&spec))
    {
        Err(ComposeError::Spec(problem)) => bail!(BadPlan(problem)),
        bank => Ok(bank?),
    };
    let (bank, new_set) = match is_private {
        true => hide(plan, spec, bound.map(|bank| &**bank), compose)?,
        false => (compose(spec)?, None),
    };
    Ok((Arc::new(bank), new_set))
}

//! What is tried before A, while a mistake still costs nothing.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use exam_messages::queues::TaskQueue;
use exam_messages::{
    AskTask, CheckReport, MemberId, RoleEvent, SittingId, TRIAL_PROMPT, TokenCeiling,
};
use exam_plan::{AllowErrors, Estimate};
use exam_proof::iso_time;

use crate::coordinator::Coordinator;
use crate::dispatch::{self, Outbox};
use crate::machine::{Attendance, Budget, Event, INSPECT_EVERY, ProgressEvent};

/// A timer stands still while the machine is suspended, so the clock is read again this often.
const LONGEST_NAP: Duration = Duration::from_secs(10);
/// Kept between the estimated end of a sitting and the end of its epoch.
const EPOCH_MARGIN: Duration = Duration::from_mins(2);
/// After the change of epoch, until the service is surely back.
const EPOCH_RESTART: Duration = Duration::from_mins(6);

impl Coordinator {
    /// Refuses a sitting that is likely to pass its budget or outlast its epoch.
    pub(crate) async fn check_estimate(&self) -> Result<()> {
        let epoch_end = self.binder.epoch_end_ms(self.now().wall_ms);
        if self.resolved.budget.is_none() && epoch_end.is_none() {
            return Ok(());
        }
        let estimate = Estimate::of(&self.resolved)?;
        if let Some(excess) = self.resolved.budget.and_then(|budget| estimate.excess(budget)) {
            bail!("{excess}. Nothing was bound");
        }
        match epoch_end {
            Some(end_ms) => self.fit_in_epoch(estimate.time(), end_ms).await,
            None => Ok(()),
        }
    }

    async fn fit_in_epoch(&self, estimate: Duration, end_ms: i64) -> Result<()> {
        let needed = self.resolved.deadline.map_or(estimate, |deadline| deadline.min(estimate))
            + EPOCH_MARGIN;
        if needed <= self.time_until(end_ms) {
            return Ok(());
        }
        let problem = format!(
            "BitGraph's daily epoch ends at {}, and answers bound after that cannot be proved. \
             This sitting is estimated to take {}, with a margin",
            iso_time(end_ms),
            humantime::format_duration(estimate + EPOCH_MARGIN)
        );
        ensure!(
            needed + EPOCH_RESTART < Duration::from_hours(24),
            "{problem}. Nothing was bound. No epoch is that long: use --binder beacon, which is for long sittings, \
             or raise --concurrency (--expect-time corrects the estimate)"
        );
        ensure!(
            self.wait_for_epoch,
            "{problem}. Nothing was bound. Pass --wait-for-epoch to start just after the change, \
             or use --binder beacon, which is for long sittings"
        );
        let start_ms = end_ms + EPOCH_RESTART.as_millis() as i64;
        let (start, wait) = (iso_time(start_ms), self.time_until(start_ms));
        ensure!(
            self.resolved.deadline.is_none_or(|deadline| self.started.elapsed() + wait < deadline),
            "{problem}. Nothing was bound. --deadline would pass before the sitting could start, at {start}: \
             raise it, or use --binder beacon"
        );
        // A bad key should show now, while the operator is still there.
        self.check_models().await?.close().await?;
        self.note(format!("{problem}. Waiting until {start} for the next epoch"));
        while self.now().wall_ms < start_ms {
            tokio::time::sleep(self.time_until(start_ms).min(LONGEST_NAP)).await;
        }
        Ok(())
    }

    fn time_until(&self, ms: i64) -> Duration {
        Duration::from_millis((ms - self.now().wall_ms).try_into().unwrap_or(0))
    }

    /// Has a worker make one tiny call to every model. The caller closes the queues, while it goes on.
    pub(crate) async fn check_models(&self) -> Result<Outbox> {
        // By this file a worker knows that it has the coordinator's store.
        let new_marker = || format!(".exam-scratch-check-{:016x}", fastrand::u64(..));
        let marker = self.state.check_marker.lock().get_or_insert_with(new_marker).clone();
        self.store.put(&marker, Bytes::new()).await?;
        let heard = loop {
            match self.hear_checks(marker.clone()).await {
                Err(error) if dispatch::is_gone(&error) => {}
                heard => break heard,
            }
        };
        self.delete_check_marker().await?;
        let (problems, outbox) = heard?;
        if problems.is_empty() {
            return Ok(outbox);
        }
        outbox.close().await?;
        bail!("{}\nNothing was bound.", problems.join("\n"))
    }

    pub(crate) async fn delete_check_marker(&self) -> Result<()> {
        let Some(marker) = self.state.check_marker.lock().take() else { return Ok(()) };
        Ok(self.store.delete(&marker).await?)
    }

    async fn hear_checks(&self, marker: String) -> Result<(Vec<String>, Outbox)> {
        // Named after the sitting, so that the next run clears what a killed one left.
        let id = SittingId(format!("check-{}", self.location_id()).into());
        let announcement =
            self.announcement(id, marker, self.member_ids().map(|member| (member, true)));
        let (outbox, mut inbox) = dispatch::open(&self.queue, announcement).await?;
        let (mut unsent, mut unheard) = (VecDeque::from_iter(self.member_ids()), BTreeSet::new());
        let (mut budget, mut ceilings) = (Budget::new(self.resolved.budget, 0.0), Vec::new());
        let prompt_bytes = TRIAL_PROMPT.len() as u64;
        let dearest = |member| self.member(member).dearest_call(prompt_bytes);
        let label = |member| &self.member(member).model.label;
        let (mut problems, mut attendance) = (Vec::new(), Attendance::default());
        let began = self.started.elapsed();
        let mut inspected_at = began;
        loop {
            while let Some(member) = unsent.pop_front_if(|it| budget.affords(dearest(*it))) {
                budget.rehold(dearest(member), 0, 1);
                unheard.insert(member);
                let may_lower_limit = self.member(member).limit_is_default;
                outbox.ask(member, &[AskTask::Check { member, may_lower_limit }]).await?;
            }
            if unheard.is_empty() {
                problems.extend(unsent.front().map(|_| budget.shortage().to_string()));
                break;
            }
            if self.is_past_deadline() {
                problems.push("the deadline passed before every model was checked".into());
                break;
            }
            let (event, now) = (inbox.next().await?, self.started.elapsed());
            self.tell_destinations(&event);
            let mut stops = Vec::new();
            match event {
                Event::Role(RoleEvent::Checked(member, report)) if unheard.remove(&member) => {
                    let CheckReport { warning, met_outage, ceiling, bills } = report;
                    let (terms, label) = (self.member(member), label(member));
                    budget.rehold(dearest(member), 1, 0);
                    let mut paid_calls = None;
                    for bill in bills {
                        budget.spent += terms.cost_of_bill(bill, prompt_bytes);
                        let mut all = self.state.check_bills.lock();
                        let own = all.entry(label.clone()).or_default();
                        own.push(bill);
                        paid_calls = Some(own.len() as u32);
                    }
                    // The worker repeats only free calls, since the money for any other is held here.
                    let may_repeat = paid_calls.is_some_and(|calls| calls < terms.tries)
                        && now - began < terms.pace.patience;
                    match warning {
                        Some(outage) if met_outage && may_repeat => {
                            self.note(format!("{label}: the check is tried again: {outage}"));
                            unsent.push_back(member);
                            continue;
                        }
                        Some(outage) if met_outage && terms.allow_errors == AllowErrors::No => {
                            problems.push(format!(
                                "{label}: {outage}\n  Try again later, raise --patience, or start without its check by --allow-errors {label}"
                            ));
                        }
                        Some(warning) => self.note(format!("warning: {label}: {warning}")),
                        None => {}
                    }
                    ceilings.push((member, ceiling));
                }
                Event::Role(RoleEvent::Stopped(member, cause)) => stops.push((member, cause)),
                Event::Role(RoleEvent::Waiting(member, cause)) => {
                    self.tell(ProgressEvent::Waiting(member, cause))
                }
                Event::Tick if now >= inspected_at + INSPECT_EVERY => {
                    inspected_at = now;
                    let depths = outbox
                        .inspect(unheard.iter().copied().map(TaskQueue::Ask).collect())
                        .await?;
                    for cause in attendance.observe(now, &depths) {
                        self.tell(ProgressEvent::Waiting(None, cause));
                    }
                    let lapse = |member| {
                        attendance.lapse(
                            TaskQueue::Ask(member),
                            now,
                            self.member(member).pace.patience,
                        )
                    };
                    stops.extend(
                        unheard.iter().filter_map(|&member| Some((member, lapse(member)?))),
                    );
                }
                _ => {}
            }
            for (member, cause) in stops.into_iter().filter(|(member, _)| unheard.remove(member)) {
                budget.rehold(dearest(member), 1, 0);
                problems.push(format!("{}: {}", label(member), cause.for_terminal()));
            }
        }
        if problems.is_empty() {
            problems = self.lower_limits(ceilings)?;
        }
        Ok((problems, outbox))
    }

    /// Brings each default token limit down to its model's ceiling. Gives the problems with that.
    fn lower_limits(&self, mut ceilings: Vec<(MemberId, TokenCeiling)>) -> Result<Vec<String>> {
        ceilings
            .retain(|(member, it)| self.member(*member).limit_is_default || it.overflows_silently);
        let longest_prompt = match ceilings.iter().any(|(_, ceiling)| ceiling.context.is_some()) {
            true => Estimate::of(&self.resolved)?.longest_prompt,
            false => 0,
        };
        let mut problems = Vec::new();
        for (member, ceiling) in ceilings {
            let mut model = self.member(member).model.clone();
            let most = ceiling.lowers(&model.settings, longest_prompt);
            let most = most.filter(|_| self.member(member).limit_is_default);
            let was = model.settings.max_tokens.unwrap_or_default();
            model.settings.max_tokens = most.or(model.settings.max_tokens);
            if let Some(needed) = ceiling.needs_context(&model.settings, longest_prompt) {
                problems.push(format!(
                    "{}: its context of {} tokens would lose a part of the question without a word, since a prompt \
                     and max_tokens take about {needed}: raise OLLAMA_CONTEXT_LENGTH on the server, or lower --max-tokens",
                    model.label,
                    ceiling.context.unwrap_or_default()
                ));
                continue;
            }
            let Some(most) = most else { continue };
            let why = match ceiling.context.filter(|_| ceiling.output != Some(most)) {
                Some(context) => format!("so that the prompts fit in its context of {context}"),
                None => "the most that it can write".into(),
            };
            self.note(format!(
                "{}: max_tokens is lowered from {was} to {most}, {why}",
                model.label
            ));
            problems.extend(self.resolved.rules.validate(&model).err());
            self.state.lowered_limits.lock().insert(member, most);
        }
        Ok(problems)
    }
}

//! `run` and its steps: wires the coordinator to a store, a queue and, on a laptop, the other roles.

mod closing;
mod destinations;
mod dry_run;
mod ending;
mod flags;
mod limits;
mod packed;
mod progress;
mod resume;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use exam_audit::{Conclusion, Pack};
use exam_bank::{DrawError, Papers};
use exam_binder::{Binder, BinderOptions, LocalKey, default_home};
use exam_coordinator::{
    Coordinator, Overdue, Reported, RunState, STALL, SittingPaths, SittingStatus, Step,
    resolve_packed,
};
use exam_grader::Grader;
use exam_proof::{ProofChecker, TrustFile, TrustedProctor};
use exam_registry::Log;
use exam_rules::Marker;
use exam_transport::Queue;
use exam_verifier::Verifier;
use exam_worker::{Endpoints, ProctorClient};
use futures::future::{OptionFuture, join};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

pub use self::flags::Args;
use self::progress::Progress;
use super::gates::now_ms;
use crate::common::{note, notes_may_quote};
use crate::exit::UsageError;
use crate::role;

pub const EXAMPLES: &str = "\
Examples:
  exam run --binder local --model control/solver --model control/guess
  exam run --model anthropic/claude-haiku-4-5 --model openai/gpt-6-sol --questions 200 --level 3
  exam run --endpoint http://localhost:8000/v1 --provider vllm --model Qwen/Qwen3-32B
  exam run nightly.toml --dry-run
  exam run --name tuesday            # resumes that sitting";

/// How long replies in flight are waited for once a run is ending. They are paid for already.
const GRACE: Duration = Duration::from_secs(5);
/// The same after the deadline, when they have had their time.
const LATE_GRACE: Duration = Duration::from_secs(2);

pub async fn run(args: Args, step: Step) -> Result<u8> {
    let started = Instant::now();
    let (name, mut plan) = args.plan(step)?;
    let judge = args.gates.over(&plan)?;
    ensure!(
        judge.since_ms <= Some(now_ms()),
        UsageError("--since is a day still to come, and would leave out this sitting too".into())
    );
    let store = args.store.open()?;
    let deadline = plan.deadline.map(|deadline| started + deadline.0);
    let resolve = async {
        let paths =
            SittingPaths::find(&store, &name, !plan.from_file && plan.models.len() == 1).await?;
        let (flags, address) = (&args.for_every_model, args.endpoint.as_deref());
        let pack = Pack::of(&store, &paths.name);
        if pack.counts().await? {
            let opening = super::pack::contents(&pack).await?.opening;
            let resolved = resolve_packed(&opening, &store, &paths, &mut plan, flags, address);
            return Ok((resolved.await?, paths, Some(pack)));
        }
        let resolved = exam_coordinator::resolve(&store, &paths, &mut plan, flags, address).await?;
        anyhow::Ok((resolved, paths, None))
    };
    let (resolved, paths, pack) = match deadline {
        Some(at) => timeout_at(at + STALL, resolve).await.map_err(|_| Overdue::Deadline)??,
        None => resolve.await?,
    };
    if let Some(pack) = pack {
        return packed::close(&pack, &resolved, step, &args, &judge).await;
    }
    if !resolved.resumes {
        judge.check_baseline(&resolved, &store, paths.parent()).await?;
    }
    for summary in resolved.bank.summaries() {
        if resolved.bank.doc().private.is_none() || notes_may_quote(args.dry_run) {
            summary.shown(true).into_iter().for_each(note);
        } else {
            note(summary.without_rows());
        }
    }
    resolved.new_set.iter().flat_map(|set| &set.notes).for_each(note);
    resolved.surprises(&plan).iter().for_each(|surprise| note(format_args!("warning: {surprise}")));
    let broker = args.queue.as_deref().filter(|url| !url.is_empty());
    let mut endpoints =
        broker.is_none().then(|| Endpoints::new(plan.endpoints.clone())).transpose()?;
    let progress = Arc::new(Progress::new(&resolved));
    if step.asks() || !resolved.resumes {
        destinations::lines(&resolved, endpoints.as_ref()).iter().for_each(|it| progress.note(it));
        limits::lines(&resolved).iter().for_each(|it| progress.note(it));
    }
    if args.dry_run {
        return dry_run::print(&resolved, args.json);
    }

    let proctor = plan.proctor.as_deref().map(ProctorClient::new).transpose()?;
    if let Some(endpoints) = &mut endpoints {
        endpoints.proctor = proctor.clone();
    }
    let key = LocalKey::load_or_create(default_home())?;
    let mut trust = args.trust.load()?;
    trust.add(&key.trust_file())?;
    let (checker, papers) = (ProofChecker::new(trust), Papers::new());
    let options = BinderOptions {
        urls: plan.binder_url.clone(),
        home: default_home(),
        lead: plan.lead.map(|lead| lead.0),
    };
    let (queue, marker) = match broker {
        Some(url) => {
            let patience = resolved.patience().min(resolved.deadline.unwrap_or(Duration::MAX));
            let patience = if args.job.is_unattended() { patience } else { Duration::ZERO };
            (role::connect(url, patience).await?, Marker::new())
        }
        None => (Queue::in_process(), Marker::for_a_sitting()),
    };
    if args.endpoint.is_some() && broker.is_some() {
        note(
            "warning: --endpoint has no effect with --queue: a worker takes addresses only from its own settings",
        );
    }
    if proctor.is_some() && !resolved.addressed.is_empty() {
        note(
            "warning: --endpoint and a plan's addresses have no effect with a proctor, which has its own",
        );
    }
    args.job.serve(Some((queue.clone(), store.clone()))).await?;
    let coordinator = Arc::new(Coordinator {
        binder: Binder::new(resolved.binder, options, checker.clone())?
            .with_patience(resolved.patience())
            .with_notes({
                let progress = progress.clone();
                move |text| progress.note(text)
            }),
        log: Log::open(store.clone(), key.signing_key()),
        on_event: Box::new({
            let progress = progress.clone();
            move |event| progress.show(event)
        }),
        state: RunState::default(),
        workers_use_plan: broker.is_none() && proctor.is_none(),
        proctor,
        wait_for_epoch: args.wait_for_epoch,
        checker,
        papers: papers.clone(),
        resolved,
        paths,
        step,
        started,
        store,
        queue,
    });

    let sat = sit(&coordinator, endpoints, marker.clone(), &progress).await;
    progress.finish();
    let paths = &coordinator.paths;
    let code = match sat {
        Ok(status) => {
            let verifier =
                Verifier::new(trusting_its_proctor(&coordinator)?, papers, marker).unbounded();
            tokio::select! {
                code = closing::close(&coordinator, &status, verifier, &args, &judge) => code,
                overdue = coordinator.store_is_away() => Err(with_advice(&coordinator, overdue.into())),
                () = role::signal()? => anyhow::bail!("interrupted while verifying. To finish:\n  {}", resume::command(paths, None)),
            }
        }
        Err(error) => {
            let interrupted = error.is::<Interrupted>();
            let error = with_advice(&coordinator, error);
            if interrupted {
                coordinator.queue.close().await;
                return Err(error);
            }
            let panel: Vec<_> =
                coordinator.resolved.members.iter().map(|member| &*member.model.label).collect();
            role::job::record_ending(&panel)?;
            Err(error)
        }
    };
    args.job.linger().await?;
    let _ = timeout(grace(&coordinator), coordinator.queue.close()).await;
    // This comes last, so that a job that dies at any earlier point can be retried.
    let judged = [Conclusion::Accept, Conclusion::GateFailed].map(Conclusion::exit_code);
    if step.seals() && code.as_ref().is_ok_and(|code| judged.contains(code)) {
        tokio::select! {
            written = Reported::write(&coordinator.store, paths) => written?,
            overdue = coordinator.store_is_away() => return Err(overdue.into()),
        }
    }
    code
}

/// The operator chose the proctor, so their own run trusts it. Any other reader needs its trust file.
fn trusting_its_proctor(coordinator: &Coordinator) -> Result<ProofChecker> {
    let Some(terms) = coordinator.proctor_terms() else { return Ok(coordinator.checker.clone()) };
    let proctors = vec![TrustedProctor { public_key: terms.public_key, name: None }];
    let mut trust = coordinator.checker.trust().clone();
    trust.add(&TrustFile { proctors, ..TrustFile::default() }.to_bytes())?;
    Ok(ProofChecker::new(trust))
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
struct Interrupted;

fn grace(coordinator: &Coordinator) -> Duration {
    if coordinator.is_past_deadline() { LATE_GRACE } else { GRACE }
}

fn with_advice(coordinator: &Coordinator, error: anyhow::Error) -> anyhow::Error {
    if error.downcast_ref().is_some_and(|error: &DrawError| !error.is_host()) {
        // The request fixes the generator, so resuming would fail in the same way.
        anyhow!(
            "{error:#}\nMend the bank (try `exam bank check`), and start a sitting under another --name"
        )
    } else if coordinator.has_begun() {
        let command = resume::command(&coordinator.paths, None);
        anyhow!("{error:#}\nEvery stored reply is kept. To resume:\n  {command}")
    } else if error.is::<Interrupted>() {
        anyhow!(
            "{error} before the sitting began. No question was asked, and there is nothing to resume"
        )
    } else {
        error
    }
}

/// Runs the coordinator until it ends or a signal comes, with a worker and a grader beside it if
/// there is no broker.
async fn sit(
    coordinator: &Arc<Coordinator>,
    endpoints: Option<Endpoints>,
    marker: Marker,
    progress: &Progress,
) -> Result<SittingStatus> {
    let Coordinator { queue, store, papers, .. } = &**coordinator;
    let interrupted = role::signal()?;
    let stop = CancellationToken::new();
    let mut worker = None;
    if let Some(endpoints) = endpoints {
        worker = Some(tokio::spawn(exam_worker::serve(
            queue.clone(),
            store.clone(),
            endpoints,
            stop.clone(),
        )));
        let grader =
            Grader { queue: queue.clone(), store: store.clone(), papers: papers.clone(), marker };
        tokio::spawn(exam_grader::serve(grader, stop.clone()));
    }
    let worker_ended = async {
        match &mut worker {
            Some(worker) => worker.await,
            None => std::future::pending().await,
        }
    };
    let sat = tokio::select! {
        sat = coordinator.sit() => sat,
        ended = worker_ended => {
            ended.context("the worker failed")?;
            anyhow::bail!("the worker ended before the sitting");
        }
        () = interrupted => {
            if coordinator.has_begun() {
                progress.note("stopping: no new call starts, and replies in flight have a few seconds to arrive");
            }
            Err(Interrupted.into())
        }
    };
    stop.cancel();
    // The reply to a check is of no use to a later run.
    let worker = worker.filter(|_| coordinator.has_begun());
    let withdraw = async {
        if sat.is_err() {
            let _ = coordinator.withdraw().await;
        }
    };
    tokio::select! {
        _ = timeout(grace(coordinator), join(withdraw, OptionFuture::from(worker))) => {}
        () = role::signal()? => {}
    }
    if sat.is_err() {
        role::dropped_calls().iter().for_each(|words| progress.note(words));
    }
    sat?;
    // Read only now, so that it counts the last replies to arrive.
    tokio::select! {
        status = SittingStatus::read(store, &coordinator.paths) => status,
        overdue = coordinator.store_is_away() => Err(overdue.into()),
    }
}

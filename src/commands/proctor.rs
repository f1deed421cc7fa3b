//! `exam proctor`: the server, its trust file and its tokens.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use exam_format::Price;
use exam_plan::{Plan, PriceTable, Span};
use exam_proctor::{Limits, Proctor, State, Token, Tokens, tls_acceptor};
use exam_proof::{ProofChecker, iso_time};
use exam_worker::Endpoints;
use tokio::net::TcpSocket;

use super::gates::now_ms;
use crate::common::{TrustArgs, note, print, print_table};
use crate::exit::UsageError;
use crate::role;

pub const EXAMPLES: &str = "\
Examples:
  exam proctor key --state proctor > proctor.json
  exam proctor token --state proctor --name lab --model openai/gpt-6-sol --price 2,8 --budget 50 --expires 30d
  OPENAI_API_KEY=... exam proctor serve --state proctor --listen 127.0.0.1:8700";

#[derive(clap::Subcommand)]
pub enum ProctorCommand {
    /// Make each call of others' sittings once, with this machine's keys, and sign what happened
    #[command(after_help = EXAMPLES)]
    Serve(ServeArgs),
    /// Print the trust file that readers pass to --trust
    #[command(after_help = EXAMPLES)]
    Key {
        #[command(flatten)]
        state: StateArgs,
        /// What verdicts are to call this proctor
        #[arg(long)]
        name: Option<String>,
    },
    /// Print a new token, which an operator sets as EXAM_PROCTOR_TOKEN; or list or revoke tokens
    #[command(after_help = EXAMPLES)]
    Token(TokenArgs),
}

#[derive(clap::Args)]
pub struct StateArgs {
    /// The directory with the proctor's key, ledger and tokens; made if need be
    #[arg(long = "state", env = "EXAM_PROCTOR_STATE", value_name = "DIR")]
    directory: PathBuf,
}

#[derive(clap::Args)]
pub struct ServeArgs {
    #[command(flatten)]
    state: StateArgs,
    /// The address to serve on; any but a loopback one needs TLS
    #[arg(long, value_name = "IP:PORT")]
    listen: SocketAddr,
    /// The certificate and its chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A TOML file of [endpoints.NAME] tables, as for a worker
    #[arg(long, value_name = "FILE")]
    endpoints: Option<PathBuf>,
    /// How long one reply may take
    #[arg(long, default_value = "30m", value_name = "TIME")]
    timeout: Span,
    /// The most calls for one question that may be billed and leave no reply
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    tries: u32,
    /// The most calls in flight; it takes twice as many connections
    #[arg(long, default_value_t = 4096, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    calls: u32,
    /// The most sittings that the tokens of one name may have open
    #[arg(long, default_value_t = 100, value_name = "N")]
    open_sittings: usize,
    /// Serve /metrics on this address, such as 0.0.0.0:9090
    #[arg(long, value_name = "ADDR")]
    metrics: Option<SocketAddr>,
    /// After SIGTERM or Ctrl-C, how long the calls in flight may take to finish
    #[arg(long, default_value = "25s", value_name = "TIME")]
    grace: Span,
    #[command(flatten)]
    trust: TrustArgs,
}

#[derive(clap::Args)]
pub struct TokenArgs {
    #[command(flatten)]
    state: StateArgs,
    /// Whose it is. Tokens of one name share their sittings [default: a new name]
    #[arg(long)]
    name: Option<String>,
    /// A model that it may ask (repeatable, or with commas) [default: any]
    #[arg(long = "model", value_name = "PROVIDER/ID", value_delimiter = ',')]
    models: Vec<String>,
    /// The most that it may spend, in the currency of the prices
    #[arg(long, value_name = "AMOUNT")]
    budget: Option<f64>,
    /// What a million input and output tokens of each model cost
    #[arg(long, value_name = "IN,OUT", value_parser = exam_plan::price, requires = "models")]
    price: Option<Price>,
    /// LiteLLM's price table, for the models that it lists
    #[arg(long, value_name = "FILE", requires = "models")]
    prices: Option<PathBuf>,
    /// How long it lasts, such as 12h or 30d [default: until it is revoked]
    #[arg(long, value_name = "TIME")]
    expires: Option<Span>,
    /// A member of `extra` that it may use, though it could turn on tools or cost more (repeatable)
    #[arg(long, value_name = "MEMBER")]
    allow_extra: Vec<String>,
    /// Show the tokens, and make none
    #[arg(long, conflicts_with_all = ["name", "models", "budget", "expires", "revoke"])]
    list: bool,
    /// End every token of this name at once, and make none
    #[arg(long, value_name = "NAME", conflicts_with_all = ["name", "models", "budget", "expires"])]
    revoke: Option<String>,
}

pub async fn run(command: ProctorCommand) -> Result<u8> {
    match command {
        ProctorCommand::Serve(args) => serve(args).await?,
        ProctorCommand::Key { state, name } => {
            print(String::from_utf8(State::open(&state.directory)?.trust_file(name))?);
        }
        ProctorCommand::Token(args) => {
            let tokens = || State::existing_tokens(&args.state.directory);
            match &args.revoke {
                Some(name) => tokens()?.revoke(name)?,
                None if args.list => list(&tokens()?)?,
                None => {
                    let token = args.token()?;
                    print(State::open(&args.state.directory)?.tokens.issue(&token)?);
                    note(format_args!("Its name is {}. It is shown only now.", token.name));
                }
            }
        }
    }
    Ok(0)
}

async fn serve(args: ServeArgs) -> Result<()> {
    let ServeArgs { listen, tries, open_sittings, .. } = args;
    let tls = args.tls_cert.zip(args.tls_key).map(|(cert, key)| tls_acceptor(&cert, &key));
    let exposed = "tokens and prompts would cross the network in the clear: \
                   give --tls-cert and --tls-key, or --listen on 127.0.0.1";
    ensure!(tls.is_some() || listen.ip().is_loopback(), UsageError(exposed.into()));
    ensure!(!args.timeout.0.is_zero(), UsageError("the timeout must be above 0".into()));
    let (tls, told_to_stop) = (tls.transpose()?, role::signal()?);
    let plan = args.endpoints.as_deref().map(Plan::read).transpose()?.unwrap_or_default();
    let (endpoints, checker) =
        (Endpoints::new(plan.endpoints)?, ProofChecker::new(args.trust.load()?));
    let health = Arc::<role::Health>::default();
    if let Some(address) = args.metrics {
        role::serve_metrics(address, health.clone()).await?;
    }
    let stop = &health.stopping;
    // A call has two sockets, and may have an idle one and a file.
    let calls = args.calls.min(exam_transport::open_files::calls() as u32);
    let limits = Limits { calls, timeout: args.timeout.0, tries, open_sittings };
    let state = State::open(&args.state.directory)?;
    let proctor = Proctor::new(state, endpoints, checker, limits, stop.clone())?;
    let bind = || {
        let socket = if listen.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(listen)?;
        socket.listen(calls.max(1024))
    };
    let listener =
        bind().with_context(|| format!("cannot serve on {listen}; choose another --listen"))?;
    health.start(None);
    tracing::info!(address = %listener.local_addr()?, calls, "ready");
    let out_of_time = async {
        told_to_stop.await;
        tracing::info!("stopping: finishing the calls in flight");
        stop.cancel();
        let _ = tokio::time::timeout(args.grace.0, role::signal()?).await;
        tracing::warn!("left calls in flight, which count as lost");
        Ok(())
    };
    tokio::select! {
        () = proctor.serve(listener, tls) => {
            // For the last replies to reach their callers, who could else collect them only later.
            tokio::time::sleep(Duration::from_millis(100)).await;
            Ok(())
        }
        cut_short = out_of_time => cut_short,
    }
}

impl TokenArgs {
    fn token(&self) -> Result<Token> {
        let wrong = |problem: &str| UsageError(problem.into());
        let table = self.prices.as_deref().map(PriceTable::read).transpose()?;
        let mut models = BTreeMap::new();
        for model in &self.models {
            let (provider, id) =
                model.split_once('/').ok_or(wrong("write a model as PROVIDER/ID"))?;
            let listed = table.as_ref().and_then(|table| table.price_at(provider, id, None));
            models.insert(model.clone(), listed.or(self.price));
        }
        let is_amount = self.budget.is_none_or(|it| it.is_finite() && it >= 0.0)
            && self.price.is_none_or(|price| price.is_valid());
        ensure!(is_amount, wrong("a budget and a price are amounts of 0 or more"));
        ensure!(
            self.budget.is_none() || !models.is_empty() && models.values().all(Option::is_some),
            wrong(
                "a budget needs each --model, with its cost from --price IN,OUT or --prices FILE"
            )
        );
        let new_name = || format!("token-{:x}-{:x}", now_ms(), std::process::id());
        Ok(Token {
            name: self.name.clone().unwrap_or_else(new_name),
            models,
            budget: self.budget,
            expires_ms: self.expires.map(|span| now_ms() + span.0.as_millis() as i64),
            extra: self.allow_extra.clone(),
        })
    }
}

fn list(tokens: &Tokens) -> Result<()> {
    let cells = |(_, token): (_, Token)| {
        let models = token.models.into_keys().reduce(|all, next| all + ", " + &next);
        let budget = token.budget.map_or("none".into(), |budget| budget.to_string());
        let expires = token.expires_ms.map_or("never".into(), iso_time);
        vec![token.name, models.unwrap_or("any".into()), budget, expires]
    };
    print_table(&["name", "models", "budget", "expires"], tokens.list()?.into_iter().map(cells));
    Ok(())
}

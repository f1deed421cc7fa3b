//! Sittings under each binder, `exam key` and `exam proof`, through the binary.

use exam_format::Digest;
use exam_testkit::beacon::{self, OpensslAuthority, Relay};
use exam_testkit::cli::TestCli;
use exam_testkit::enclave::{Ceilings, Enclave};
use exam_testkit::http::Server;

const SIT: &str = "run --name s --model control/solver --questions 5";
const PROOF_A: &str = "proof s.exam/request/proof.json --artifact s.exam/request/request.json";
const PROOF_B: &str = "proof s.exam/answers/proof.json --artifact s.exam/answers/answers.json";
const CEILING: &str = "s.exam/answers/base-ceiling/ceiling.json";

fn cli() -> TestCli {
    TestCli::new(env!("CARGO_BIN_EXE_exam"))
}

/// With the flags that name the stand-in.
fn desk_with_enclave() -> (TestCli, Enclave, Server, String) {
    let (cli, enclave) = (cli(), Enclave::new());
    cli.write("trust.json", enclave.trust_file());
    let server = enclave.serve();
    let flags = format!("--binder-url {} --trust trust.json", server.url());
    (cli, enclave, server, flags)
}

#[test]
fn proof_names_the_line_ends_that_an_editor_changed() {
    let cli = cli();
    cli.run(&format!("{SIT} --binder local")).exits(0);
    let check = format!("{PROOF_A} --trust {}", cli.trust_own_key());
    let request = cli.read("s.exam/request/request.json");
    cli.write("s.exam/request/request.json", request.replace("solver", "guess") + "\r\n");
    assert!(!cli.run(&check).exits(1).stdout.contains("line ends"));
    cli.write("s.exam/request/request.json", request + "\r\n");
    cli.run(&check).exits(1).says("line ends were rewritten");
    cli.write("s.exam/request/proof.json", cli.read("s.exam/request/proof.json") + "\r\n");
    cli.run(&check).exits(1).says("line ends were rewritten");
}

#[test]
fn a_local_sitting_is_evidence_only_to_those_who_trust_its_key() {
    let (cli, other) = (cli(), cli());
    cli.run(&format!("{SIT} --binder local")).exits(0);
    cli.run(PROOF_A).exits(2).says("NO-EVIDENCE").says("exam key");

    let key = cli.run("key").exits(0).stdout;
    assert_eq!(cli.run("key").stdout, key);
    let as_powershell_saves_it = format!("\u{feff}{}", key.replace('\n', "\r\n"));
    cli.write(
        "own.json",
        as_powershell_saves_it.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    cli.write("other.json", other.run("key").exits(0).stdout);
    cli.run(&format!("{PROOF_B} --trust other.json")).exits(2);
    cli.run(&format!("{PROOF_B} --trust own.json --trust other.json"))
        .exits(0)
        .says("ACCEPT (self-attested)");
    cli.run("verify s.exam --trust other.json --trust own.json").exits(0);
    cli.run(&format!("{PROOF_A} --trust s.exam/run.json"))
        .exits(3)
        .says("cannot use the trust file");
}

#[test]
fn a_bitgraph_sitting_rides_out_a_busy_service_and_keeps_its_ceiling() {
    let (cli, enclave, _server, flags) = desk_with_enclave();
    enclave.fail_next([429, 200, 503]);
    cli.run(&format!("{SIT} {flags}")).exits(0);
    assert_eq!(enclave.served(), 2);
    cli.run("verify s.exam --trust trust.json").exits(0).says("BitGraph #2");
    cli.run("verify s.exam").exits(2).says("is not trusted");
    let shown = cli.run(&format!("{PROOF_B} --ceiling {CEILING} --trust trust.json")).exits(0);
    shown.says("nonce 3, digest 4").says("hash 0x").says("Only Base can confirm");
}

#[test]
fn export_adds_a_publication_that_came_late() {
    let (cli, enclave, _server, flags) = desk_with_enclave();
    enclave.set_ceilings(Ceilings::Pending);
    cli.run(&format!("{SIT} {flags}")).exits(0);
    assert!(!cli.path(CEILING).exists());
    cli.run(&format!("export --name s {flags}")).exits(0).says("no ceiling");
    enclave.set_ceilings(Ceilings::Hourly);
    cli.run(&format!("export --name s {flags}")).exits(0).says("a ceiling was added");
    cli.run(&format!("{PROOF_B} --ceiling {CEILING} --trust trust.json"))
        .exits(0)
        .says("Base block");
}

#[test]
fn a_restart_before_b_keeps_the_folder_and_says_why() {
    let (cli, enclave, _server, flags) = desk_with_enclave();
    enclave.restart_after(1);
    cli.run(&format!("{SIT} {flags}")).exits(3).says("epoch has ended");
    assert!(
        cli.path("s.exam/raw/q01.json").exists() && !cli.path("s.exam/answers/proof.json").exists()
    );
    cli.run(&format!("{SIT} {flags}")).exits(3).says("epoch has ended");
    assert_eq!(enclave.served(), 2);
}

#[test]
fn a_service_that_cannot_be_reached_names_the_local_binder_and_its_cost() {
    let (cli, _, _server, _) = desk_with_enclave();
    // Bound and not listening, so that it refuses connections and no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let flags = format!("--binder-url http://{} --trust trust.json", socket.local_addr().unwrap());
    cli.run(&format!("{SIT} {flags}")).exits(3).says("--binder local").says("self-attested");
    assert!(!cli.path("s.exam").exists());
    cli.run(&format!("{SIT} --binder local")).exits(0);
}

/// The flag for an epoch that ends within the margin which `run` keeps.
fn end_epoch_in(cli: &TestCli, seconds: i64) -> &'static str {
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds);
    cli.write("schedule.json", format!(r#"{{"epochEnd":"{}"}}"#, soon.strftime("%T")));
    "--trust schedule.json"
}

#[test]
fn a_sitting_that_would_cross_the_change_of_epoch_is_not_started() {
    let (cli, enclave, _server, flags) = desk_with_enclave();
    let sit = |more| cli.run(&format!("{SIT} {flags} {} {more}", end_epoch_in(&cli, 115)));
    sit("").exits(3).says("epoch ends").says("beacon").says("--wait-for-epoch");
    sit("--wait-for-epoch --deadline 5m").exits(3).says("--deadline would pass");
    let keyless = sit("--wait-for-epoch --model anthropic/any").exits(3).says("ANTHROPIC_API_KEY");
    assert!(!keyless.stderr.contains("Waiting until"), "{}", keyless.stderr);
    assert_eq!(enclave.served(), 0);
}

#[test]
#[ignore = "needs seven minutes"]
fn a_sitting_that_waits_for_the_next_epoch_is_bound_in_it() {
    let (cli, _enclave, _server, flags) = desk_with_enclave();
    cli.run(&format!("{SIT} {flags} {} --wait-for-epoch", end_epoch_in(&cli, 20)))
        .exits(0)
        .says("Waiting until");
}

#[test]
fn nothing_is_asked_or_bound_after_the_scheduled_end_of_an_epoch() {
    let (cli, enclave, _server, flags) = desk_with_enclave();
    enclave.set_clock(jiff::Timestamp::now().as_millisecond() - 25 * 3_600_000);
    cli.run(&format!("{} {flags}", SIT.replace("run", "paper"))).exits(0);
    cli.write("schedule.json", r#"{"epochEnd":"23:59"}"#);
    cli.run(&format!("{SIT} {flags} --trust schedule.json")).exits(3).says("epoch has ended");
    assert!(!cli.path("s.exam/raw/q01.json").exists());
    assert_eq!(enclave.served(), 1);
}

#[test]
fn runs_that_race_bind_one_a_and_one_b() {
    let (cli, enclave, _server, flags) = desk_with_enclave();
    enclave.fail_next([503, 429]);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| cli.run(&format!("{SIT} {flags}")).exits(0));
        }
    });
    assert_eq!(enclave.served(), 2);
}

#[test]
fn proof_reads_a_round_of_any_trusted_chain_and_recomputes_its_randomness() {
    let (cli, relay) = (cli(), Relay::generate());
    cli.write("trust.json", beacon::trust_file(&relay, &[]));
    let mut round = serde_json::json!({ "round": 7, "signature": relay.signature(7) });
    cli.write("round.json", round.to_string());
    cli.run("proof round.json --trust trust.json").exits(0).says("drand testnet");
    cli.run("proof round.json").exits(1);
    round["randomness"] = "00".repeat(32).into();
    cli.write("round.json", round.to_string());
    cli.run("proof round.json --trust trust.json").exits(1).says("randomness");
}

fn sit_under(authority: OpensslAuthority, flags: &str) -> TestCli {
    let (cli, relay) = (cli(), Relay::generate());
    cli.write("trust.json", beacon::trust_file(&relay, &[authority.root]));
    let relay = relay.serve();
    let hosts = format!(
        "--binder-url relay={} --binder-url authority={}",
        relay.url(),
        authority.server.url()
    );
    cli.run(&format!("{SIT} --binder beacon {hosts} {flags} --trust trust.json")).exits(0);
    cli.run("verify s.exam --trust trust.json")
        .exits(0)
        .says("drand testnet round")
        .says("openssl-signer");
    cli.run("verify s.exam").exits(2).says("NO-EVIDENCE");
    cli.run(&format!("{PROOF_A} --trust trust.json")).exits(0).says("round time").says("you trust");
    cli.run(&format!("{PROOF_B} --trust trust.json")).exits(0).says("stamp time");
    cli
}

#[test]
#[ignore = "needs openssl 3"]
fn interop_a_beacon_sitting_under_openssl_with_rsa_and_no_accuracy() {
    sit_under(OpensslAuthority::rsa(), "");
}

#[test]
#[ignore = "needs openssl 3"]
fn interop_a_beacon_sitting_under_openssl_with_ecdsa_recovers_from_a_lead_that_is_too_short() {
    let cli = sit_under(OpensslAuthority::ecdsa(), "--lead 1ms");
    let request: serde_json::Value =
        serde_json::from_str(&cli.read("s.exam/request/request.json")).unwrap();
    assert!(request["binder"]["attempt"].as_u64() > Some(1));
}

#[test]
fn proof_exits_as_verify_does() {
    let (cli, enclave, _server, _) = desk_with_enclave();
    let proof = enclave.bind(Digest::of("bound"));
    cli.write("proof.json", &proof);
    cli.write("bound", "bound");
    cli.write(
        "pending.json",
        enclave.write(&proof, |writer, proof, _| writer.ceiling(proof, None)),
    );
    cli.write("other.json", enclave.ceiling(&enclave.bind(Digest::of("other"))));
    let check = |more: &str| cli.run(&format!("proof proof.json {more}"));
    check("--trust trust.json").exits(0).says("not checked");
    check("--trust trust.json --artifact bound --ceiling pending.json")
        .exits(0)
        .says("unchecked: the ceiling is pending");
    check("--artifact bound").exits(2).says("proof hash");
    check("--artifact trust.json").exits(1).says("other bytes");
    check("--ceiling other.json").exits(1).says("another proof");
    check("--artifact absent").exits(3).says("cannot read absent");
    cli.write("reply.json", [b"[", &proof[..], b"]"].concat());
    cli.run("proof reply.json --trust trust.json --artifact bound").exits(0);
    cli.run("proof bound").exits(1).says("cannot be parsed");
    cli.run("proof .").exits(3).says("exam verify");
    cli.run("proof").exits(64);
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn interop_proof_explains_real_files() {
    let folder =
        std::env::var("EXAM_INTEROP").expect("EXAM_INTEROP names the folder of outside test data");
    let run =
        |arguments: &str| exam_testkit::cli::Ran::of(cli().command(arguments).current_dir(&folder));
    let shown = run("proof bitgraph/proof-302.json --artifact bitgraph/artifact-302.json").exits(0);
    shown
        .says("mxXaVaslw81g1S8HhSDt+Ag9JY3CO4M5M1CZeTlhEbY=")
        .says("nonce 301, digest 302")
        .says("2026-11-02T06:24:05.126Z");
    let found = &run("proof bitgraph/proof-304.json --ceiling bitgraph/ceiling-304.json --json")
        .exits(0)
        .json()[0];
    assert_eq!((&found["verdict"], &found["counter"]), (&"ACCEPT".into(), &"304".into()));
    assert_eq!(found["ceiling"]["blockNumber"], 53_405_650);
    run("proof beacon/drand/round-1000.json").exits(0).says("2023-08-23T15:59:24Z");
    run("proof beacon/rfc3161/freetsa.tsr --artifact beacon/rfc3161/test.txt")
        .exits(0)
        .says("www.freetsa.org");
}

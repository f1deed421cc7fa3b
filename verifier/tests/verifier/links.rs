use std::process::Command;

/// Crates that open sockets, and the runtimes and clients that are built on them.
const NETWORK: &str = "async-io async-std curl exam-binder exam-transport h2 hickory-resolver hyper \
    lapin mio native-tls object_store openssl quinn reqwest rustls smol socket2 tokio ureq wasmtime-wasi";

#[test]
fn no_network_crate_is_linked_below_the_verifier() {
    // Build scripts and procedural macros run at build time, and are not linked.
    let arguments =
        "tree --offline --package exam-verifier --edges normal,no-proc-macro --prefix none";
    let mut cargo = Command::new(env!("CARGO"));
    // This setting would make it print the whole workspace.
    let tree = cargo
        .env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION")
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8(tree.stdout).unwrap();
    let linked: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(linked.contains(&"wasmtime") && linked.contains(&"exam-proof"), "{tree}");
    for name in NETWORK.split_whitespace() {
        assert!(!linked.contains(&name), "{name} is linked:\n{tree}");
    }
}

use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::process::{Home, cpu_seconds, lasting_port, signal};

/// Declared at the start, since `rabbitmqctl` takes seconds to add one.
const SHARED_VHOSTS: usize = 24;

/// One RabbitMQ node. It takes a quarter of a minute to start.
///
/// Its consumer timeout is a second, so that any test would notice a queue that is subject to it.
pub struct Rabbit {
    server: Option<Child>,
    epmd: Child,
    ports: Ports,
    vhosts: usize,
    vhosts_taken: AtomicUsize,
    home: Home,
}

struct Ports {
    amqp: u16,
    amqps: u16,
    epmd: u16,
    distribution: u16,
}

/// A part of a broker in which tests cannot hear each other.
pub struct Vhost {
    pub name: String,
    pub url: String,
    /// Without the authority that signed the broker's certificate.
    pub tls_url: String,
}

impl Rabbit {
    pub const PASSWORD: &str = "rabbit-secret-5e9b";

    /// A broker for a test that disturbs it.
    pub fn start() -> Self {
        Self::with_vhosts(1)
    }

    /// The broker of all the tests in this process that leave it in peace.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Rabbit> = LazyLock::new(|| Rabbit::with_vhosts(SHARED_VHOSTS));
        &SHARED
    }

    fn with_vhosts(vhosts: usize) -> Self {
        let home = Home::new();
        let [amqp, amqps, epmd, distribution] = std::array::from_fn(|_| lasting_port());
        let ports = Ports { amqp, amqps, epmd, distribution };
        write_certificates(&home);
        write_settings(&home, &ports, vhosts);
        // Otherwise Erlang starts one that outlives the test.
        let mut command = home.command("epmd");
        command.args(["-address", "127.0.0.1", "-port", &epmd.to_string()]);
        let epmd = home.launch(&mut command, || accepts(epmd));
        let mut rabbit =
            Self { server: None, epmd, ports, vhosts, vhosts_taken: AtomicUsize::new(0), home };
        rabbit.start_again();
        rabbit
    }

    /// A virtual host that nobody has used.
    pub fn vhost(&self) -> Vhost {
        let index = self.vhosts_taken.fetch_add(1, Ordering::Relaxed);
        assert!(index < self.vhosts, "this broker has only {} virtual hosts", self.vhosts);
        let url =
            |scheme, port| format!("{scheme}://exam:{}@127.0.0.1:{port}/v{index}", Self::PASSWORD);
        Vhost {
            name: format!("v{index}"),
            url: url("amqp", self.ports.amqp),
            tls_url: url("amqps", self.ports.amqps),
        }
    }

    /// The file of the private authority that signed the broker's certificate.
    pub fn authority(&self) -> String {
        self.home.path("authority.pem").display().to_string()
    }

    /// Each queue's `name`, `type` and `arguments`.
    pub fn queues(&self, vhost: &Vhost) -> Vec<Value> {
        let arguments = [
            "list_queues",
            "--vhost",
            &vhost.name,
            "--formatter",
            "json",
            "name",
            "type",
            "arguments",
        ];
        let output = self.command("rabbitmqctl").args(arguments).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    /// An orderly shutdown.
    pub fn stop(&mut self) {
        self.end(Signal::TERM);
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.end(Signal::KILL);
    }

    /// Kills the broker and deletes every queue and message that it had.
    pub fn wipe(&mut self) {
        self.kill();
        std::fs::remove_dir_all(self.home.path("data")).unwrap();
    }

    pub fn start_again(&mut self) {
        let listening = || accepts(self.ports.amqp) && accepts(self.ports.amqps);
        self.server = Some(self.home.launch(&mut self.command("rabbitmq-server"), listening));
    }

    /// From now on the broker blocks every connection that publishes.
    pub fn raise_memory_alarm(&self) {
        let set = self.command("rabbitmqctl").args(["set_vm_memory_high_watermark", "0"]).output();
        assert!(set.as_ref().is_ok_and(|output| output.status.success()), "{set:?}");
    }

    /// Connections stay open and get no answer.
    pub fn pause(&self) {
        signal(self.pid(), Signal::STOP);
    }

    pub fn resume(&self) {
        signal(self.pid(), Signal::CONT);
    }

    pub fn cpu_seconds(&self) -> f64 {
        cpu_seconds(self.pid())
    }

    fn end(&mut self, how: Signal) {
        if let Some(mut script) = self.server.take() {
            signal(self.pid(), how);
            script.wait().unwrap();
        }
    }

    /// The Erlang process, a child of the script that was started.
    fn pid(&self) -> u32 {
        std::fs::read_to_string(self.home.path("pid")).unwrap().trim().parse().unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.home.command(program);
        let paths = [
            ("RABBITMQ_CONFIG_FILE", "rabbitmq.conf"),
            ("RABBITMQ_CONF_ENV_FILE", "absent"),
            ("RABBITMQ_ENABLED_PLUGINS_FILE", "plugins"),
            ("RABBITMQ_MNESIA_BASE", "data"),
            ("RABBITMQ_LOG_BASE", "log"),
            ("RABBITMQ_PID_FILE", "pid"),
        ];
        command.envs(paths.map(|(variable, name)| (variable, self.home.path(name))));
        command.env("ERL_EPMD_PORT", self.ports.epmd.to_string());
        command.env("RABBITMQ_DIST_PORT", self.ports.distribution.to_string());
        command.envs([
            ("ERL_EPMD_ADDRESS", "127.0.0.1"),
            ("RABBITMQ_NODENAME", "test@localhost"),
            // No busy waiting, and a look at the consumer timeout twice a second.
            (
                "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS",
                "+sbwt none +sbwtdcpu none +sbwtdio none -rabbit channel_tick_interval 500",
            ),
            ("RABBITMQ_CTL_ERL_ARGS", "+sbwt none -kernel inet_dist_use_interface {127,0,0,1}"),
        ]);
        command
    }
}

impl Drop for Rabbit {
    fn drop(&mut self) {
        if self.server.as_mut().is_some_and(|script| matches!(script.try_wait(), Ok(None))) {
            self.kill();
        }
        let _ = self.epmd.kill();
        let _ = self.epmd.wait();
    }
}

fn accepts(port: u16) -> bool {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
}

fn write_settings(home: &Home, Ports { amqp, amqps, .. }: &Ports, vhosts: usize) {
    let names: Vec<_> = (0..vhosts).map(|index| format!("v{index}")).collect();
    // The least that docs/fleet.md says a user needs.
    let (ours, with_default) = (r"^exam\.", r"^(exam\.|amq\.default$)");
    let permit = |vhost| json!({"user": "exam", "vhost": vhost, "configure": ours, "read": ours, "write": with_default});
    let definitions = json!({
        "users": [{"name": "exam", "password": Rabbit::PASSWORD, "tags": []}],
        "vhosts": names.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
        "permissions": names.iter().map(permit).collect::<Vec<_>>(),
    });
    let top = home.path("");
    let top = top.display();
    let settings = format!(
        "listeners.tcp.1 = 127.0.0.1:{amqp}
listeners.ssl.1 = 127.0.0.1:{amqps}
ssl_options.certfile = {top}broker.pem
ssl_options.keyfile = {top}broker.key
ssl_options.verify = verify_none
distribution.listener.interface = 127.0.0.1
load_definitions = {top}definitions.json
consumer_timeout = 1000
"
    );
    for (name, content) in [
        ("definitions.json", definitions.to_string()),
        ("rabbitmq.conf", settings),
        ("plugins", "[].".into()),
    ] {
        std::fs::write(home.path(name), content).unwrap();
    }
}

fn write_certificates(home: &Home) {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "exam test authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let broker = CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    for (name, pem) in [
        ("authority.pem", authority.pem()),
        ("broker.pem", broker.pem()),
        ("broker.key", key.serialize_pem()),
    ] {
        std::fs::write(home.path(name), pem).unwrap();
    }
}

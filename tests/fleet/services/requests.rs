//! What a question costs in requests to the store.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

use exam_testkit::provider::Script;

use crate::site::Site;

const ENDPOINT: &str = "AWS_ENDPOINT_URL_S3";

/// Passes connections on to a server, and keeps what each of them sent.
struct Tap {
    url: String,
    sent: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Tap {
    fn before(server: &str) -> Self {
        let (listener, sent) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::default());
        let tap = Self { url: format!("http://{}", listener.local_addr().unwrap()), sent };
        let (server, sent) = (server.replace("http://", ""), tap.sent.clone());
        spawn(move || {
            for (index, client) in listener.incoming().enumerate() {
                let (mut client, mut server) =
                    (client.unwrap(), TcpStream::connect(&server).unwrap());
                let [mut to, mut from] = [&client, &server].map(|it| it.try_clone().unwrap());
                spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
                let (sent, mut chunk) = (sent.clone(), [0; 4096]);
                sent.lock().unwrap().push(Vec::new());
                spawn(move || {
                    while let Ok(length @ 1..) = client.read(&mut chunk) {
                        sent.lock().unwrap()[index].extend(&chunk[..length]);
                        let _ = server.write_all(&chunk[..length]);
                    }
                });
            }
        });
        tap
    }

    /// All requests, and those among them for a reply.
    fn count(&self) -> (usize, usize) {
        let sent = self.sent.lock().unwrap().concat();
        let sent = String::from_utf8_lossy(&sent);
        let requests = sent.lines().filter(|line| line.ends_with(" HTTP/1.1"));
        (requests.clone().count(), requests.filter(|line| line.contains("/raw/q")).count())
    }
}

#[test]
#[ignore = "needs RabbitMQ and MinIO"]
fn a_question_is_written_once_and_read_once_before_the_closing_verification() {
    const QUESTIONS: usize = 200;
    /// The roles' probes, and their reading of the paper or the bank.
    const AT_THE_START: usize = 40;
    let site = Site::new(Script::default()).with_bucket();
    let minio = site.minio.as_ref().unwrap().env().into_iter().find(|(name, _)| *name == ENDPOINT);
    let [roles, run] = [(); 2].map(|()| Tap::before(&minio.as_ref().unwrap().1));
    let _roles = ["worker", "worker", "grader"].map(|role| {
        site.start(site.provider.serve(&mut site.command(role)).env(ENDPOINT, &roles.url)).ready()
    });
    let sit = format!("run --binder local --json --model openai/m --questions {QUESTIONS}");
    site.start(site.command(&sit).env(ENDPOINT, &run.url)).accepted();

    let (all, for_replies) = roles.count();
    assert_eq!(for_replies, 2 * QUESTIONS);
    assert!(all - for_replies < AT_THE_START, "{all}");
    // The verification reads each reply, and the seal reads one for the model's own name.
    assert_eq!(run.count().1, QUESTIONS + 1);
}

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, atomic::AtomicBool};
use std::time::Duration;

use exam_testkit::http::{Server, free_port, reply};
use exam_testkit::services::Minio;
use futures::TryStreamExt;
use futures::future::join_all;
use serde_json::json;
use tempfile::TempDir;

use super::*;

fn in_directory() -> (TempDir, Store) {
    let top = TempDir::new().unwrap();
    let store = Store::open(top.path().to_str().unwrap()).unwrap();
    (top, store)
}

fn azure_at(endpoint: &str) -> Store {
    let settings = [
        ("AZURE_STORAGE_ACCOUNT_NAME", "test".into()),
        ("AZURE_STORAGE_ACCOUNT_KEY", "dGVzdA==".into()),
        ("AZURE_STORAGE_ENDPOINT", endpoint.into()),
    ];
    Store::open_with("az://exams/runs", &settings).unwrap()
}

fn s3_at(endpoint: &str) -> Store {
    let addresses =
        ["AWS_ENDPOINT_URL_S3", "AWS_METADATA_ENDPOINT"].map(|name| (name, endpoint.to_owned()));
    let settings: Vec<_> =
        KEYS.iter().map(|name| (*name, "dummy".to_owned())).chain(addresses).collect();
    Store::open_with("s3://exams", &settings).unwrap()
}

const KEYS: &[&str] = &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

async fn walked(store: &Store, dir: &str) -> Vec<String> {
    let files = store.walk(dir).map_ok(|(path, size)| format!("{path} {size}"));
    let mut files: Vec<_> = files.try_collect().await.unwrap();
    files.sort();
    files
}

/// What every store that can be written must do.
async fn keeps_the_contract(store: Store) {
    store.probe().await.unwrap();
    assert_eq!(walked(&store, "").await, [""; 0]);
    assert_eq!(store.get("a/one").await, Ok(None));
    assert_eq!(store.list("a").await, Ok(vec![]));

    assert_eq!(store.create("a/one", "first".into()).await, Ok(true));
    assert_eq!(store.create("a/one", "first".into()).await, Ok(false));
    assert_eq!(store.durable().create("a/one", "second".into()).await, Ok(false));
    assert_eq!(store.get_at_most("a/one", 5).await, Ok(Some("first".into())));
    assert_eq!(
        store.get_at_most("a/one", 4).await,
        Err(StoreError::TooLarge { place: store.locate("a/one"), limit: 4 })
    );
    assert_eq!((store.exists("a/one").await, store.exists("a").await), (Ok(true), Ok(false)));

    let odd = "a/b/ü %41 #?*+";
    store.put(odd, "old".into()).await.unwrap();
    store.durable().put(odd, "".into()).await.unwrap();
    store.put("ab", "beside".into()).await.unwrap();
    assert_eq!(store.get(odd).await, Ok(Some("".into())));
    assert_eq!(store.list("a").await.unwrap(), ["one"]);
    assert_eq!(store.list_dirs("").await.unwrap(), ["a"]);
    assert_eq!(walked(&store, "a").await, [format!("{odd} 0"), "a/one 5".into()]);
    assert_eq!(walked(&store.within("a"), "b").await, ["b/ü %41 #?*+ 0"]);
    for path in ["", "a/one", "absent"] {
        store.sync(path).await.unwrap();
    }

    store.delete("a/one").await.unwrap();
    store.delete("a/one").await.unwrap();
    assert_eq!(store.exists("a/one").await, Ok(false));

    let racing = store.durable();
    let won = join_all((0..16u8).map(|racer| racing.create("race", vec![racer].into()))).await;
    let winners: Vec<u8> = (0..16).filter(|&racer| won[racer as usize] == Ok(true)).collect();
    assert_eq!(store.get("race").await.unwrap().unwrap(), winners);

    let long = Vec::from_iter((0..1u32 << 10).flat_map(u32::to_be_bytes).skip(1)).repeat(2_100);
    let mut blob = crate::BlobWriter::default();
    long.chunks(1 << 20).for_each(|chunk| io::Write::write_all(&mut blob, chunk).unwrap());
    let blob = blob.finish().unwrap();
    assert!(matches!(blob, Blob::OnDisk(..)));
    assert_eq!(store.create_blob("long", blob.clone()).await, Ok(true));
    assert_eq!(store.create_blob("long", blob).await, Ok(false));
    let read = store.get_blob("long", long.len()).await.unwrap().unwrap();
    assert!(matches!(read, Blob::OnDisk(..)) && read.slice(0..read.size()).unwrap() == long);
    assert!(matches!(
        store.get_blob("long", long.len() - 1).await,
        Err(StoreError::TooLarge { .. })
    ));
    assert!(matches!(store.get_blob("absent", 1).await, Ok(None)));
}

#[tokio::test]
async fn a_directory_keeps_the_contract() {
    let (_top, store) = in_directory();
    keeps_the_contract(store.within("not/made/yet")).await;
}

#[tokio::test]
async fn a_path_cannot_lead_out_of_the_store() {
    let (top, store) = in_directory();
    let inner = store.within("inner");
    assert_eq!(
        inner.create("../x", "".into()).await,
        Err(StoreError::Outside("inner/../x".into()))
    );
    assert_eq!(inner.within("..").get("x").await, Err(StoreError::Outside("inner/../x".into())));
    inner.within("/a").create("/x", "".into()).await.unwrap();
    assert!(top.path().join("inner/a/x").exists());
}

#[test]
fn every_way_of_creating_a_file_is_create_only_with_ordinary_permissions() {
    type Create = fn(&Path, &NewFile) -> io::Result<bool>;
    let ways: [Create; 3] = [
        directory::create,
        |path, content| directory::create_by_renaming(path.parent().unwrap(), path, content),
        |path, content| {
            let parent = path.parent().unwrap();
            directory::rename_under_lock(parent, directory::scratch(parent, content)?, path)
        },
    ];
    for create in ways {
        let top = TempDir::new().unwrap();
        let (path, plain) = (top.path().join("made"), top.path().join("plain"));
        let content = |text: &'static str| NewFile { bytes: text.into(), durable: false };
        assert!(create(&path, &content("first")).unwrap());
        assert!(!create(&path, &content("second")).unwrap());
        assert_eq!(std::fs::read(&path).unwrap(), b"first");
        assert_eq!(std::fs::read_dir(&top).unwrap().count(), 1);
        std::fs::write(&plain, "").unwrap();
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode();
        assert_eq!(mode(&path), mode(&plain));
        directory::sync_each(top.path(), &std::fs::File::open(&top).unwrap()).unwrap();
    }
}

#[tokio::test]
async fn links_pipes_and_odd_names_do_not_break_a_listing() {
    let (top, store) = in_directory();
    let at = |name: &str| top.path().join(name);
    std::fs::write(at("file"), "12").unwrap();
    std::fs::write(at(".exam-scratch-left"), "").unwrap();
    // Some file systems refuse such a name.
    let _ = std::fs::write(top.path().join(OsStr::from_bytes(b"not \xff text")), "");
    symlink("file", at("link")).unwrap();
    symlink("absent", at("dangling")).unwrap();
    symlink("self", at("self")).unwrap();
    symlink(".", at("loop")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(at("pipe")).status().unwrap().success());

    assert_eq!(store.list("").await.unwrap(), ["file", "link"]);
    assert_eq!(store.list_dirs("").await, Ok(vec![]));
    assert_eq!(walked(&store, "").await, ["file 2", "link 2"]);
    assert_eq!(store.list("loop").await.unwrap(), ["file", "link"]);
    for absent in ["pipe", "dangling", "file/below", ""] {
        assert_eq!(store.get(absent).await, Ok(None), "{absent}");
    }
}

#[tokio::test]
async fn a_lock_excludes_others_and_leaves_nothing_behind() {
    let (top, store) = in_directory();
    let lock = store.try_lock("nightly/one").await.unwrap().unwrap();
    assert!(store.try_lock("nightly/one").await.unwrap().is_none());
    assert!(store.try_lock("nightly/two").await.unwrap().is_some());
    drop(lock);
    assert!(store.try_lock("nightly/one").await.unwrap().is_some());
    assert_eq!(std::fs::read_dir(&top).unwrap().count(), 0);
}

#[test]
fn places_are_shown_plainly_and_without_secrets() {
    let shown = |place: &str| Store::open(place).unwrap().within("a").locate("b");
    assert_eq!(shown("."), "a/b");
    assert_eq!(shown("/runs/"), "/runs/a/b");
    assert_eq!(shown("file:///my%20runs"), "/my runs/a/b");
    assert_eq!(
        shown("https://me:hunter2@127.0.0.1/runs/?token=hunter2"),
        "https://127.0.0.1/runs/a/b"
    );
    assert_eq!(Store::open(".").unwrap().locate(""), ".");
    for wrong in [
        "s3://key:hunter2@exams",
        "s3://key:hun/hunter2@exams",
        "amqp://me:hunter2@127.0.0.1",
        "az://c?sig=hunter2",
    ] {
        let error = Store::open(wrong).unwrap_err();
        assert!(
            matches!(error, StoreError::Address { .. })
                && !format!("{error:?}").contains("hunter2"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_web_server_is_read_and_neither_written_nor_listed() {
    let server = Server::start(|request| async move {
        match (request.uri().to_string().as_str(), request.headers().contains_key("authorization"))
        {
            (_, false) => reply(401, ""),
            ("/runs/a%20b?token=hunter2", _) => reply(200, "content"),
            ("/runs/broken?token=hunter2", _) => reply(400, ""),
            ("/runs/barred?token=hunter2", _) => reply(403, ""),
            _ => reply(404, ""),
        }
    });
    let store = Store::open(&format!(
        "{}/runs/?token=hunter2",
        server.url().replace("//", "//me:hunter2@")
    ))
    .unwrap();
    assert_eq!(store.get("a b").await, Ok(Some("content".into())));
    assert_eq!(store.get("absent").await, Ok(None));
    assert!(store.get("barred").await.unwrap_err().to_string().contains("403"));
    assert_eq!(store.exists("a b").await, Ok(true));
    assert!(matches!(store.get_at_most("a b", 6).await, Err(StoreError::TooLarge { .. })));
    assert!(matches!(store.probe().await, Err(StoreError::ReadOnly(_))));
    assert!(matches!(store.list("").await, Err(StoreError::Unlistable(_))));
    let error = format!("{:?} {store:?}", store.get("broken").await.unwrap_err());
    assert!(error.contains("400") && !error.contains("hunter2"), "{error}");
}

#[tokio::test]
async fn a_403_is_an_absence_only_while_the_server_gives_its_files_and_says_it_of_all_others() {
    let is_open = Arc::new(AtomicBool::new(true));
    let serves = is_open.clone();
    let server = Server::start(move |request| {
        let has_it = request.uri() == "/a" && serves.load(Ordering::Relaxed);
        async move { reply(if has_it { 200 } else { 403 }, "") }
    });
    let store = Store::open(server.url()).unwrap();
    assert!(store.exists("b").await.is_err());
    assert_eq!((store.exists("a").await, store.exists("b").await), (Ok(true), Ok(false)));
    is_open.store(false, Ordering::Relaxed);
    assert!(store.exists("b").await.is_err());
}

fn object(
    status: u16,
    headers: &[(&'static str, String)],
) -> hyper::Response<http_body_util::Full<Bytes>> {
    let mut response = reply(status, "");
    let usual = [("etag", "\"1\"".to_owned()), ("content-length", "0".to_owned())];
    for (name, value) in usual.iter().chain(headers) {
        response.headers_mut().insert(*name, value.parse().unwrap());
    }
    response
}

#[tokio::test]
async fn each_vendor_is_asked_for_create_only_and_refused_if_it_ignores_that() {
    let conditions = Arc::new(Mutex::new(Vec::new()));
    let seen = conditions.clone();
    let careless = Server::start(move |request| {
        let named = ["if-none-match", "x-goog-if-generation-match"]
            .into_iter()
            .find(|name| request.headers().contains_key(*name));
        seen.lock().unwrap().extend(named);
        async { object(200, &[]) }
    });
    let url = careless.url();
    let account = format!(
        r#"{{"gcs_base_url":"{url}","disable_oauth":true,"client_email":"","private_key":"","private_key_id":""}}"#
    );
    let google = [("GOOGLE_SERVICE_ACCOUNT_KEY", account)];
    for (store, condition) in [
        (s3_at(url), "if-none-match"),
        (Store::open_with("gs://exams/runs", &google).unwrap(), "x-goog-if-generation-match"),
        (azure_at(url), "if-none-match"),
    ] {
        assert_eq!(store.probe().await, Err(StoreError::Overwrites(store.locate(""))));
        assert_eq!(std::mem::take(&mut *conditions.lock().unwrap()), [condition; 2]);
    }
}

#[tokio::test]
async fn a_create_whose_answer_was_lost_knows_its_own_write() {
    const MARK: &str = "x-amz-meta-examwriter";
    let writer = Mutex::new(None);
    let server = Server::start(move |request| {
        let mut writer = writer.lock().unwrap();
        std::future::ready(match (request.method().as_str(), writer.clone()) {
            ("PUT", None) => {
                *writer = Some(request.headers()[MARK].to_str().unwrap().to_owned());
                object(500, &[])
            }
            ("PUT", Some(_)) => object(412, &[]),
            (_, mark) => object(200, &[(MARK, mark.unwrap())]),
        })
    });
    let store = s3_at(server.url());
    assert_eq!(store.create("a", "same".into()).await, Ok(true));
    assert_eq!(store.create("a", "same".into()).await, Ok(false));
}

#[tokio::test]
async fn a_bucket_that_has_answered_is_waited_for_and_a_refusal_is_not() {
    let (requests, refusing) = (AtomicUsize::new(0), Arc::new(AtomicBool::new(false)));
    let refuses = refusing.clone();
    let server = Server::start(move |_| {
        let status =
            if (1..8).contains(&requests.fetch_add(1, Ordering::Relaxed)) { 503 } else { 200 };
        std::future::ready(object(if refuses.load(Ordering::Relaxed) { 403 } else { status }, &[]))
    });
    let store = s3_at(server.url());
    assert_eq!((store.exists("a").await, store.exists("a").await), (Ok(true), Ok(true)));
    refusing.store(true, Ordering::Relaxed);
    assert!(store.exists("a").await.unwrap_err().to_string().contains("403"));
}

#[tokio::test]
async fn a_passing_error_is_an_outage_whatever_its_status() {
    let answering = |status, kind: &'static str, body: String| {
        Server::start(move |_| {
            let mut response = reply(status, body.clone());
            response.headers_mut().insert("content-type", kind.parse().unwrap());
            std::future::ready(response)
        })
    };
    let is_outage = |result| matches!(result, Err(StoreError::Failed { is_outage: true, .. }));
    for (code, status, passes) in
        [("RequestTimeout", "503 Busy", true), ("AccessDenied", "403 No", false)]
    {
        let error = format!("<Error><Key>a</Key><Code>{code}</Code><Message/></Error>");
        let s3 = answering(400, "text/xml", error.clone());
        assert_eq!(is_outage(s3_at(s3.url()).put("a", "".into()).await), passes);
        let batch = answering(200, "text/xml", format!("<DeleteResult>{error}</DeleteResult>"));
        assert_eq!(is_outage(s3_at(batch.url()).delete("a").await), passes);
        let part = format!("--b\r\nContent-ID: 0\r\n\r\nHTTP/1.1 {status}\r\n\r\n\r\n--b--\r\n");
        let azure = answering(202, "multipart/mixed; boundary=b", part);
        assert_eq!(is_outage(azure_at(azure.url()).delete("a").await), passes);
    }
}

#[tokio::test]
async fn federated_credentials_are_exchanged_once_for_a_token_of_google_s() {
    let exchanges = Arc::new(AtomicUsize::new(0));
    let counted = exchanges.clone();
    let google = Server::start(move |request| {
        let bearer = request.headers().get("authorization").map(|it| it.to_str().unwrap());
        let is_ours = String::from_utf8_lossy(request.body()).contains("subject_token=ours");
        counted.fetch_add(usize::from(is_ours), Ordering::Relaxed);
        std::future::ready(match (request.uri().path(), bearer) {
            ("/issuer", Some("secret")) => reply(200, r#"{"value":"ours"}"#),
            ("/sts", None) if is_ours => reply(200, r#"{"access_token":"pool","expires_in":3600}"#),
            ("/account", Some("Bearer pool")) => reply(200, r#"{"accessToken":"account"}"#),
            ("/exams/pool", Some("Bearer pool")) | ("/exams/account", Some("Bearer account")) => {
                reply(404, "")
            }
            _ => reply(403, ""),
        })
    });
    let (url, top) = (google.url(), TempDir::new().unwrap());
    let [token, file] = ["token", "credentials.json"].map(|name| top.path().join(name));
    std::fs::write(&token, "ours\n").unwrap();
    let open = |source, account: Option<String>| {
        let credentials = json!({
            "type": "external_account", "audience": "a", "subject_token_type": "jwt",
            "token_url": format!("{url}/sts"), "credential_source": source,
            "service_account_impersonation_url": account,
        });
        std::fs::write(&file, credentials.to_string()).unwrap();
        let file = ("GOOGLE_APPLICATION_CREDENTIALS", file.display().to_string());
        Store::open_with("gs://exams", &[file, ("GOOGLE_BASE_URL", url.into())])
    };
    let by_file = open(json!({ "file": token }), None).unwrap();
    let issuer = json!({
        "url": format!("{url}/issuer"), "headers": { "authorization": "secret" },
        "format": { "type": "json", "subject_token_field_name": "value" },
    });
    let by_url = open(issuer, Some(format!("{url}/account"))).unwrap();
    for _ in 0..2 {
        assert_eq!((by_file.get("pool").await, by_url.get("account").await), (Ok(None), Ok(None)));
    }
    assert_eq!(exchanges.load(Ordering::Relaxed), 2);
    std::fs::write(&token, "theirs").unwrap();
    let refused = open(json!({ "file": token }), None).unwrap().get("pool").await.unwrap_err();
    assert!(refused.to_string().contains("credentials are refused (HTTP 403)"), "{refused}");
    assert!(matches!(open(json!({ "executable": {} }), None), Err(StoreError::Address { .. })));
}

#[tokio::test]
async fn a_wrong_endpoint_is_reported() {
    let nobody = format!("http://127.0.0.1:{}", free_port());
    let error = s3_at(&nobody).probe().await.unwrap_err().to_string();
    assert!(
        error.starts_with("cannot write to s3://exams: ") && error.contains("refused"),
        "{error}"
    );
}

mod services {
    use super::*;

    #[tokio::test]
    #[ignore = "needs MinIO"]
    async fn a_bucket_keeps_the_contract() {
        let minio = Minio::start();
        keeps_the_contract(Store::open_with("s3://exams/some prefix/", &minio.env()).unwrap())
            .await;
        let error =
            Store::open_with("s3://absent", &minio.env()).unwrap().probe().await.unwrap_err();
        assert!(error.to_string().contains("NoSuchBucket"), "{error}");
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "needs MinIO"]
    async fn writes_and_long_listings_outlast_an_outage() {
        const FILES: usize = 1100;
        let mut minio = Minio::start();
        let store = Store::open_with(Minio::URL, &minio.env()).unwrap();
        store.probe().await.unwrap();
        let create =
            async |index| store.create(&format!("raw/{index:04}"), "x".into()).await.unwrap();
        stream::iter(0..FILES).map(create).buffer_unordered(8).count().await;
        assert_eq!(store.list("raw").await.unwrap().len(), FILES);
        let mut walk = store.walk("raw");
        walk.next().await.unwrap().unwrap();

        minio.stop();
        let rest = tokio::spawn(walk.try_collect::<Vec<_>>());
        let writer = store.clone();
        let written = tokio::spawn(async move { writer.create("late", "x".into()).await });
        while store.is_reachable() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        minio.start_again();
        assert_eq!(written.await.unwrap(), Ok(true));
        assert_eq!(rest.await.unwrap().unwrap().len(), FILES - 1);
        assert!(store.is_reachable());
    }
}

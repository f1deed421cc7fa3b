//! What the zero-knowledge proof of a private set's score costs, from the owner's rows to a verdict.

use cpu_time::ProcessTime;
use exam_fixtures::{Local, PrivateSitting};
use exam_format::private::{Salts, TallySalts};
use exam_format::{Digest, Document, Sheet, layout};
use exam_private::count::{Statement, Subject};
use exam_private::{Leaves, OwnedSet, OwnedSheet, Places, Reader, tallied_differences};
use exam_rules::Rules;

use crate::table::{Filter, Table, figure};

pub fn run(filter: &Filter) {
    let table =
        Table::new(["questions", "proctor, CPU ms each", "proving", "verifying", "proof, KB"]);
    for k in [200, 10_000] {
        let name = format!("{k} questions");
        if filter.wants(&name) {
            let ([finding, proving, verifying], bytes) = measure(k);
            table.row([
                &name,
                &figure(finding),
                &figure(proving),
                &figure(verifying),
                &figure(bytes as f64 / 1e3),
            ]);
        }
    }
}

fn measure(k: u32) -> ([f64; 3], usize) {
    let private = PrivateSitting::open("bench", &Local(1), k);
    let (draft, salt, count) = (private.sit(k / 4 * 3), Digest::of("salt"), k / 4 * 3);
    let whole = private.seal(draft.clone());
    let (bank, sheet) =
        (private.sitting.paper.bank(), Sheet::parse(&whole[layout::WHOLE_SHEET]).unwrap());
    let (set, salts) = (OwnedSet::of(bank).unwrap(), Salts::parse(&whole[layout::SALTS]).unwrap());
    let leaves = || Leaves::open(set.leaves_file, bank.doc().private.as_ref().unwrap()).unwrap();
    let places = || Places::new(bank.doc(), bank.digest(), private.sitting.a.nonce).unwrap();
    let statement = Statement {
        subject: Subject::Score,
        request_digest: salt,
        sheet_digest: salt,
        b_proof_hash: salt,
        count,
    };
    let each = |start: ProcessTime| start.elapsed().as_secs_f64() * 1e3 / f64::from(k);

    let (stems, start) = (set.stems(), ProcessTime::now());
    let reader = Reader::new(places(), leaves(), stems).unwrap();
    let commit = |raw: &exam_format::Raw| {
        reader.commit((Rules::newest(), &draft.model), raw.id, Some(&raw.reply), salt)
    };
    let (values, answers): (_, Vec<_>) = draft.raws.iter().map(commit).unzip();
    let (finding, start) = (each(start), ProcessTime::now());

    let owned = OwnedSheet { sheet: &sheet, digest: salt, salts: &salts };
    let proof = statement.prove(&owned.differences(&set, &TallySalts { salt, values }).unwrap());
    let (proving, start) = (each(start), ProcessTime::now());

    assert!(
        statement.is_proved(tallied_differences(&places(), leaves(), &answers).unwrap(), &proof)
    );
    ([finding, proving, each(start)], proof.len())
}

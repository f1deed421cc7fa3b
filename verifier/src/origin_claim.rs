//! What a claim says of where the replies came from.

use exam_format::Model;
use exam_format::text::printable;

use crate::Proctored;

impl Proctored {
    pub(crate) fn proves(&self, model: &Model) -> [String; 3] {
        let Model { provider, id, .. } = model;
        let source = match &self.host {
            Some(host) if self.vendors_own => {
                format!("each reply came from the vendor's own host, {host}, asked for {id}")
            }
            Some(host) => format!("the endpoint {provider} ({}) gave each reply", printable(host)),
            None => format!("the endpoint that the proctor knows as {provider} gave each reply"),
        };
        let once = match self.lost {
            0 => "no reply was dropped, and no question was asked again after one".into(),
            lost => format!(
                "the operator dropped no reply and saw none but these; calls that may have been billed and left no reply: {lost}"
            ),
        };
        let earlier = match self.earlier {
            0 => "had not been sat there before by this provider's model".into(),
            count => format!("had been begun there by this provider's model; other tries: {count}"),
        };
        [
            format!("{source}, and was sent only the paper's prompt with the declared settings"),
            once,
            format!("when the proctor closed this sitting, its bank {earlier}"),
        ]
    }

    pub(crate) fn does_not_prove(&self, model: &Model) -> [String; 3] {
        let source = match self.vendors_own {
            true => "which weights the vendor ran, or that it gave them no tool or help".into(),
            false => format!(
                "that the model {} was behind that endpoint, or worked alone: whoever runs the endpoint decides that",
                model.id
            ),
        };
        [
            "that the proctor is honest, and independent of the operator".into(),
            source,
            "that the model did not sit later, elsewhere, under another id or on a slightly changed bank"
                .into(),
        ]
    }
}

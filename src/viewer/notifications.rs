//! Notifications and chat, kept until every page has had time to fetch them.

use std::collections::VecDeque;

use serde::Serialize;

use super::panels::Tone;

const KEPT: usize = 100;

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Notification {
    serial: u64,
    /// Who said it, for chat; `None` for any other notification.
    speaker: Option<String>,
    text: String,
    tone: Tone,
}

#[derive(Default)]
pub(super) struct Notifications {
    latest: VecDeque<Notification>,
    count: u64,
}

impl Notifications {
    pub fn notify(&mut self, text: String, tone: Tone) {
        self.push(None, text, tone);
    }

    pub fn chat(&mut self, speaker: String, text: String) {
        self.push(Some(speaker), text, Tone::Plain);
    }

    fn push(&mut self, speaker: Option<String>, text: String, tone: Tone) {
        self.count += 1;
        self.latest.push_back(Notification { serial: self.count, speaker, text, tone });
        if self.latest.len() > KEPT {
            self.latest.pop_front();
        }
    }

    pub fn clear(&mut self) {
        self.latest.clear();
    }

    pub fn since(&self, serial: u64) -> Vec<Notification> {
        self.latest.iter().filter(|it| it.serial > serial).cloned().collect()
    }
}

//! News and chat, kept until every page has had time to fetch them.

use std::collections::VecDeque;

use serde::Serialize;

use super::panels::Tone;

const KEPT: usize = 100;

#[derive(Clone, Serialize)]
pub(super) struct Note {
    serial: u64,
    /// Only chat has one.
    speaker: Option<String>,
    text: String,
    tone: Tone,
}

#[derive(Default)]
pub(super) struct Notes {
    latest: VecDeque<Note>,
    count: u64,
}

impl Notes {
    pub fn tell(&mut self, text: String, tone: Tone) {
        self.push(None, text, tone);
    }

    pub fn chat(&mut self, speaker: String, text: String) {
        self.push(Some(speaker), text, Tone::Plain);
    }

    fn push(&mut self, speaker: Option<String>, text: String, tone: Tone) {
        self.count += 1;
        self.latest.push_back(Note { serial: self.count, speaker, text, tone });
        if self.latest.len() > KEPT {
            self.latest.pop_front();
        }
    }

    pub fn clear(&mut self) {
        self.latest.clear();
    }

    pub fn since(&self, serial: u64) -> Vec<Note> {
        self.latest.iter().filter(|it| it.serial > serial).cloned().collect()
    }
}

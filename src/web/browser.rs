//! A client's WebSocket in a browser.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;

use js_sys::{ArrayBuffer, Uint8Array};
use send_wrapper::SendWrapper;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{BinaryType, MessageEvent, WebSocket};

use super::sockets::{BUFFERED_BYTES, Closed, Socket};
use super::url::ServerUrl;
use crate::net::link_limits::DATAGRAM_BYTES;

/// The browser delivers messages whether or not the link is being called.
const UNREAD_MESSAGES: usize = 4096;

struct BrowserSocket {
    socket: WebSocket,
    unread: Rc<RefCell<VecDeque<Vec<u8>>>>,
    /// What was sent before the socket opened.
    waiting: Vec<Vec<u8>>,
    _on_message: Closure<dyn FnMut(MessageEvent)>,
}

pub(super) fn dial(url: &ServerUrl) -> io::Result<Box<dyn Socket>> {
    let refusal =
        |error| io::Error::other(format!("the browser will not open {}: {error:?}", url.text));
    let socket = WebSocket::new(&url.text).map_err(refusal)?;
    socket.set_binary_type(BinaryType::Arraybuffer);
    let unread = Rc::<RefCell<VecDeque<Vec<u8>>>>::default();
    let (queue, source) = (unread.clone(), socket.clone());
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let fits = |it: &ArrayBuffer| {
            it.byte_length() as usize <= DATAGRAM_BYTES && queue.borrow().len() < UNREAD_MESSAGES
        };
        match event.data().dyn_into::<ArrayBuffer>().ok().filter(fits) {
            Some(message) => queue.borrow_mut().push_back(Uint8Array::new(&message).to_vec()),
            None => _ = source.close(),
        }
    });
    socket.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
    Ok(Box::new(SendWrapper::new(BrowserSocket {
        socket,
        unread,
        waiting: Vec::new(),
        _on_message: on_message,
    })))
}

impl Socket for SendWrapper<BrowserSocket> {
    fn send(&mut self, message: &[u8]) {
        self.waiting.push(message.into());
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Closed> {
        let Some(message) = self.unread.borrow_mut().pop_front() else {
            return if self.socket.ready_state() <= WebSocket::OPEN {
                Ok(None)
            } else {
                Err(Closed)
            };
        };
        buffer.get_mut(..message.len()).ok_or(Closed)?.copy_from_slice(&message);
        Ok(Some(message.len()))
    }

    fn flush(&mut self) {
        let BrowserSocket { socket, waiting, .. } = &mut **self;
        if socket.ready_state() != WebSocket::CONNECTING {
            let is_sent =
                waiting.drain(..).all(|message| socket.send_with_u8_array(&message).is_ok());
            if !is_sent || socket.buffered_amount() as usize > BUFFERED_BYTES {
                _ = socket.close();
            }
        }
    }
}

impl Drop for BrowserSocket {
    fn drop(&mut self) {
        self.socket.set_onmessage(None);
        _ = self.socket.close();
    }
}

//! Arguments, files and output, from Node.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "node:fs")]
extern "C" {
    #[wasm_bindgen(js_name = readFileSync)]
    pub fn read(path: &str) -> Vec<u8>;

    #[wasm_bindgen(js_name = writeFileSync)]
    pub fn write(path: &str, bytes: &[u8]);
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = log)]
    pub fn print(line: &str);

    #[wasm_bindgen(js_namespace = ["process", "argv"], js_name = slice)]
    fn arguments_from(first: u32) -> Vec<String>;
}

pub fn arguments() -> Vec<String> {
    // A panic would otherwise be only "unreachable".
    std::panic::set_hook(Box::new(|panic| print(&panic.to_string())));
    arguments_from(2)
}

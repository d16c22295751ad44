//! Writes the profiler's samples in the format that Chrome's DevTools opens.

use serde_json::{Value as Json, json};
use std::path::Path;
use zipp_vm::Context;
use zipp_vm::profile::{Call, Profile};

/// The ids of the two nodes that come before the calls. The second is for time outside JavaScript.
const ROOT: usize = 1;
const PROGRAM: usize = 2;

fn get_id(call: Option<usize>, fallback: usize) -> usize {
    call.map_or(fallback, |position| PROGRAM + 1 + position)
}

/// Lines and columns count from zero.
fn create_call_frame(name: &str, url: &str, line: i64, column: i64) -> Json {
    json!({ "functionName": name, "scriptId": "0", "url": url, "lineNumber": line, "columnNumber": column })
}

fn frame_of(Call { code, .. }: &Call) -> Json {
    let (source, name) = (&code.shared.source, code.get_name());
    if code.is_self_hosted() {
        return create_call_frame(&name, "", -1, -1);
    }
    let location = source.get_location(code.shared.text.start);
    let url = url::Url::from_file_path(&*source.name).map_or_else(|()| source.name.to_string(), String::from);
    create_call_frame(&name, &url, i64::from(location.line) - 1, i64::from(location.column) - 1)
}

pub fn write(cx: &mut Context, file: &Path) -> std::io::Result<()> {
    let profile = cx.get_extension::<Profile>();
    let samples = profile.samples.borrow();
    let mut children = vec![Vec::new(); PROGRAM + samples.calls.len()];
    children[ROOT - 1].push(PROGRAM);
    for (position, call) in samples.calls.iter().enumerate() {
        children[get_id(call.parent, ROOT) - 1].push(get_id(Some(position), ROOT));
    }
    let frames = ["(root)", "(program)"]
        .map(|name| create_call_frame(name, "", -1, -1))
        .into_iter()
        .chain(samples.calls.iter().map(frame_of));
    let nodes: Vec<Json> = (frames.zip(children).zip(ROOT..))
        .map(|((frame, children), id)| json!({ "id": id, "callFrame": frame, "children": children }))
        .collect();
    let times: Vec<u64> =
        [0].into_iter().chain(samples.taken.iter().map(|sample| sample.1.as_micros() as u64)).collect();
    // A viewer assigns each sample the time up to the next, and ours account for the time before them.
    let deltas: Vec<u64> =
        [0].into_iter().chain(times.windows(2).map(|pair| pair[1] - pair[0])).take(samples.taken.len()).collect();
    let ids: Vec<usize> = samples.taken.iter().map(|sample| get_id(sample.0, PROGRAM)).collect();
    // DevTools shows nothing of a profile that starts at zero.
    let (start, end) = (1, 1 + times[times.len() - 1]);
    let document = json!({ "nodes": nodes, "startTime": start, "endTime": end, "samples": ids, "timeDeltas": deltas });
    std::fs::write(file, document.to_string())
}

//! `console`, over a function of the host's.

use crate::scope::call_out;
use crate::{Result, Scope, Stream};
use std::cell::RefCell;
use zipp_console::Sink;
use zipp_vm::{Context, JsResult, Trace};

type Writer = dyn FnMut(Stream, &str) -> Result<()>;

#[derive(Default, Trace)]
struct Output(
    // The closure can reference cells only through handles, which are roots.
    #[trace(unsafe_skip)] RefCell<Option<Box<Writer>>>,
);

static SINK: Sink =
    Sink { write, has_colors: |_| false, warn: |cx, text| write(cx, Stream::Error, &format!("Warning: {text}\n")) };

fn write(cx: &mut Context, stream: Stream, text: &str) -> JsResult<()> {
    call_out(cx, |cx| cx.get_extension::<Output>().0.borrow_mut().as_mut().map_or(Ok(()), |write| write(stream, text)))
}

impl Scope<'_> {
    /// Installs a `console` that formats as Node's does, and passes each message, with its newline, to `write`.
    ///
    /// ```
    /// # let mut engine = zipp_engine::Engine::new()?;
    /// engine.set_console(|_, text| Ok(print!("{text}")))?;
    /// engine.eval::<()>("console.log('%d items', 2, new Set('ab'))")?;
    /// # Ok::<(), zipp_engine::Error>(())
    /// ```
    pub fn set_console(&mut self, write: impl FnMut(Stream, &str) -> Result<()> + 'static) -> Result<()> {
        let console = self.enter(|cx| {
            cx.get_extension::<Output>().0.replace(Some(Box::new(write)));
            zipp_console::set_sink(cx, &SINK);
            let console = zipp_console::create_console(cx);
            Ok(crate::Handle::new(cx, console.into()))
        })?;
        self.set_global("console", console)
    }
}

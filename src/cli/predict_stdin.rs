//! Parallel, order-preserving prediction for the lines of standard input, in constant memory.
//!
//! Each worker thread reads all buffered complete lines as one batch, predicts them, waits until
//! the previous batch has been written, and writes its output. Interactive input is therefore
//! predicted immediately, and a file is processed in large batches.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, Sender, channel};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytes;
use parking_lot::Mutex;

const BATCH_BYTES: usize = 128 << 10;
/// Bounds a worker's output buffer. With many labels, the output of a batch can be thousands of
/// times larger than its input.
const MAX_PENDING_BYTES: usize = 4 << 20;
const MAX_LINE_BYTES: u64 = 64 << 20;

type PredictFn<'a> = dyn Fn(&str, &mut Vec<u8>) -> io::Result<()> + Sync + 'a;

struct BatchReader {
    reader: Box<dyn BufRead + Send>,
    /// Receives a message when the most recently read batch has been written.
    last_batch_written: Receiver<()>,
    has_ended: bool,
}

/// Orders the output of one batch after that of the previous batch. Dropping the permit without
/// signalling `written_sender` cancels all later batches.
struct WritePermit {
    previous_batch_signal: Option<Receiver<()>>,
    written_sender: Sender<()>,
}

pub fn predict_lines(thread_count: usize, predict_line: &PredictFn) -> io::Result<()> {
    let mut stdin = BufReader::with_capacity(BATCH_BYTES, io::stdin());
    // `DecodeReaderBytes` blocks until it has three bytes, and an interactive line may be shorter,
    // so the decoder is used only after a byte order mark.
    let reader: Box<dyn BufRead + Send> = match Encoding::for_bom(stdin.fill_buf()?) {
        Some(_) => Box::new(BufReader::with_capacity(
            BATCH_BYTES,
            DecodeReaderBytes::new(stdin),
        )),
        None => Box::new(stdin),
    };
    let (start_sender, last_batch_written) = channel();
    start_sender.send(()).map_err(io::Error::other)?;
    let input = Mutex::new(BatchReader {
        reader,
        last_batch_written,
        has_ended: false,
    });
    std::thread::scope(|scope| {
        let worker_handles: Vec<_> = (1..thread_count)
            .map(|_| scope.spawn(|| run_worker(&input, predict_line)))
            .collect();
        let worker_results = worker_handles
            .into_iter()
            .map(|handle| handle.join().expect("a prediction worker thread panicked"));
        worker_results.fold(run_worker(&input, predict_line), Result::and)
    })
}

fn run_worker(input: &Mutex<BatchReader>, predict_line: &PredictFn) -> io::Result<()> {
    let (mut batch, mut output) = (Vec::new(), Vec::new());
    loop {
        let next_permit = input.lock().read_batch(&mut batch)?;
        let Some(mut permit) = next_permit else {
            return Ok(());
        };
        // Validating the batch with `encoding_rs` is several times faster than `from_utf8_lossy`.
        let text = encoding_rs::UTF_8.decode_without_bom_handling(&batch).0;
        for line in text.lines() {
            predict_line(line, &mut output)?;
            if output.len() > MAX_PENDING_BYTES && !permit.write_in_order(&mut output)? {
                return Ok(());
            }
        }
        if !permit.write_in_order(&mut output)? || permit.written_sender.send(()).is_err() {
            return Ok(());
        }
    }
}

impl BatchReader {
    fn read_batch(&mut self, batch: &mut Vec<u8>) -> io::Result<Option<WritePermit>> {
        // A terminal can return more data after end of file, and so can a stream after an error.
        // `has_ended` prevents other workers from reading that data.
        if std::mem::replace(&mut self.has_ended, true) {
            return Ok(None);
        }
        batch.clear();
        let buffered_bytes = self.reader.fill_buf()?;
        if buffered_bytes.is_empty() {
            return Ok(None);
        }
        match memchr::memrchr(b'\n', buffered_bytes) {
            Some(last_newline_index) => {
                batch.extend(&buffered_bytes[..=last_newline_index]);
                self.reader.consume(batch.len());
            }
            None => {
                let bytes_read = self
                    .reader
                    .by_ref()
                    .take(MAX_LINE_BYTES)
                    .read_until(b'\n', batch)?;
                if bytes_read as u64 == MAX_LINE_BYTES {
                    let megabytes = MAX_LINE_BYTES >> 20;
                    return Err(io::Error::other(format!(
                        "an input line is longer than {megabytes} MB; expected one text per line"
                    )));
                }
            }
        }
        self.has_ended = !batch.ends_with(b"\n");
        let (written_sender, written_receiver) = channel();
        Ok(Some(WritePermit {
            previous_batch_signal: Some(std::mem::replace(
                &mut self.last_batch_written,
                written_receiver,
            )),
            written_sender,
        }))
    }
}

impl WritePermit {
    /// Waits until all earlier batches have been written, and then writes and clears `output`.
    /// Returns `false` without writing if an earlier batch failed.
    fn write_in_order(&mut self, output: &mut Vec<u8>) -> io::Result<bool> {
        if self
            .previous_batch_signal
            .take()
            .is_some_and(|previous_batch_signal| previous_batch_signal.recv().is_err())
        {
            return Ok(false);
        }
        io::stdout().write_all(output)?;
        output.clear();
        Ok(true)
    }
}

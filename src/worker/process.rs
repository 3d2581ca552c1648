//! The entry point of `termwise worker`: reads a request, applies its resource limits, and runs its
//! task.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use termwise_train::Control;

use super::context::WorkerContext;
use super::ipc::{RequestReceiver, send_event};
use super::protocol::{WorkerEvent, WorkerRequest, WorkerTask};
use crate::api_error::{ApiError, ErrorCode};
use crate::store::{Store, StoreLocation};
use crate::{memory, thread_priority};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(20);

pub fn run_worker() {
    let receiver = RequestReceiver::from_stdin();
    if let Err(error) = receiver
        .receive_request()
        .and_then(|request| execute_request(request, &receiver))
    {
        send_event(&WorkerEvent::<()>::Failed(error));
    }
}

fn execute_request(request: WorkerRequest, receiver: &RequestReceiver) -> Result<(), ApiError> {
    memory::enforce_limit(request.limits.memory_bytes, |message| {
        send_event(&WorkerEvent::<()>::Failed(
            ErrorCode::MemoryLimit.with_structured_message(message),
        ));
    });
    // If the machine runs out of memory, the OOM killer must choose the worker, not the server.
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    // This follows `enforce_limit`, so that the memory watchdog thread keeps its normal priority.
    thread_priority::lower_thread_priority(thread_priority::WORKER_NICENESS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(request.thread_count);
    pool.build_global().map_err(map_startup_error)?;
    let training_control = Arc::new(
        Control::with_memory_limit(request.limits.memory_bytes).with_encoder(request.encoder),
    );
    let progress_control = Arc::clone(&training_control);
    std::thread::spawn(move || report_progress(&progress_control));

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let location = StoreLocation::try_from(request.store)
        .map_err(|reason| ErrorCode::Internal.with_message(reason))?;
    runtime.map_err(map_startup_error)?.block_on(async {
        let context = WorkerContext {
            store: Store::connect(&location)?,
            limits: request.limits,
            training_control,
        };
        run_task(&context, request.task, receiver).await
    })
}

async fn run_task(
    context: &WorkerContext,
    task: WorkerTask,
    receiver: &RequestReceiver,
) -> Result<(), ApiError> {
    match task {
        WorkerTask::DryRun {
            corpus,
            test,
            read_options,
        } => send_result(context.execute_dry_run(&corpus, test.as_ref(), &read_options)),
        WorkerTask::Evaluate {
            model,
            version,
            id,
            corpus,
            read_options,
        } => send_result(
            context
                .evaluate_version(model, version, id, &corpus, read_options)
                .await,
        ),
        WorkerTask::Import { model, id, file } => {
            send_result(context.import_model(&model, &id, &file).await)
        }
        WorkerTask::AddExamples {
            model,
            file,
            read_options,
            origin,
            is_labelled,
        } => send_result(
            context
                .add_examples(&model, &file, read_options, origin, is_labelled)
                .await,
        ),
        WorkerTask::Train(training_task) => {
            let mut trained_version = context.train_version(*training_task).await?;
            send_result(Ok(trained_version.stored_version))?;
            // The server repeats the gate request if the active version changes before its commit.
            loop {
                let gate_request = receiver.receive_request()?;
                send_result(
                    trained_version
                        .pending_promotion
                        .evaluate_promotion(&context.store, gate_request)
                        .await,
                )?;
            }
        }
    }
}

fn send_result(result: Result<impl Serialize, ApiError>) -> Result<(), ApiError> {
    result.map(|result| send_event(&WorkerEvent::Done(result)))
}

fn map_startup_error(error: impl std::fmt::Display) -> ApiError {
    ErrorCode::Overloaded.with_message(format!("cannot start threads: {error}"))
}

fn report_progress(training_control: &Control) {
    let mut last_progress = training_control.progress();
    loop {
        std::thread::sleep(PROGRESS_INTERVAL);
        let (stage, fraction) = training_control.progress();
        if std::mem::replace(&mut last_progress, (stage, fraction)) != (stage, fraction) {
            send_event(&WorkerEvent::<()>::Progress {
                stage: stage.to_owned(),
                fraction,
            });
        }
    }
}

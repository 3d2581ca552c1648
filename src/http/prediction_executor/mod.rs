//! The pipeline that every prediction protocol shares.
//!
//! A route reads the body and calls [`PredictionExecutor::execute_request`], which runs these steps
//! in order, each at most once:
//!
//! 1. Select the thread that parses, from the size of the body ([`routing`]).
//! 2. Parse the body ([`Protocol::parse_request`]) and check the texts against the [`limits`].
//! 3. Check access, and resolve the version, after loading it if necessary ([`version_resolver`]).
//! 4. Encode records as texts, which requires the columns of that version.
//! 5. Select the thread that scores, from the estimated cost ([`routing`]). On the CPU pool,
//!    reserve the working memory.
//! 6. Predict each text and append the result to the response ([`Protocol::write_response`]).
//!
//! A small request runs all the steps on the reactor, because a thread switch would cost more than
//! the prediction. A large request runs on the CPU pool, so that it delays no other connection.

mod limits;
mod request;
mod routing;
mod version_resolver;

use std::sync::Arc;

use axum::response::Response;
use termwise_core::model::Model;

use self::limits::TextLimits;
pub(super) use self::limits::build_prediction_router;
use self::request::DetachedRequest;
pub(super) use self::request::{ParsedRequest, Protocol, Texts};
use self::routing::{ScoringCost, Thread};
use self::version_resolver::VersionResolver;
use super::auth::Principal;
use super::body::{BodyReader, BufferedBody, BufferedResponse};
use super::cpu_pool::CpuPool;
use super::memory_budget::{MemoryPermit, RequestMemory};
use crate::api_error::ApiError;
use crate::json::JsonText;
use crate::service::{ModelCache, ResolvedVersion, ServerConfig};

/// The minimum reservation of a request that waits for the CPU pool. It bounds the queue length.
const MIN_QUEUED_REQUEST_BYTES: usize = 1 << 20;

pub(super) struct PredictionExecutor {
    pub body_reader: BodyReader,
    models: Arc<ModelCache>,
    cpu_pool: CpuPool,
    limits: TextLimits,
}

/// The result of the task that parses a large body on the CPU pool.
enum PoolOutcome<Options> {
    Completed(BufferedResponse),
    /// The request pins a version that must be loaded. A pool thread does not wait for I/O.
    AwaitingVersion {
        request: DetachedRequest<Options>,
        resolver: VersionResolver,
    },
}

impl PredictionExecutor {
    pub fn new(models: Arc<ModelCache>, config: &ServerConfig) -> Self {
        Self {
            body_reader: BodyReader::new(config),
            models,
            cpu_pool: CpuPool::default(),
            limits: TextLimits::new(config),
        }
    }

    /// Computes the response to `body`, which is a request in `protocol`.
    #[inline]
    pub async fn execute_request<P: Protocol>(
        self: &Arc<Self>,
        protocol: P,
        principal: Principal,
        mut body: BufferedBody,
    ) -> Result<Response, ApiError> {
        // The uncommon futures in this file are boxed, to keep the future of a small request small.
        let response = match routing::select_parsing_thread(body.bytes.len(), P::REQUIRES_CPU_POOL)
        {
            Thread::Reactor => {
                self.process_from_reactor(protocol, principal, &mut body)
                    .await?
            }
            Thread::CpuPool => {
                Box::pin(self.process_on_cpu_pool(protocol, principal, &mut body)).await?
            }
        };
        Ok(body.into_response(response))
    }

    /// Runs steps 2 to 6 for a small body. Only expensive scoring leaves the reactor.
    #[inline]
    async fn process_from_reactor<P: Protocol>(
        self: &Arc<Self>,
        protocol: P,
        principal: Principal,
        body: &mut BufferedBody,
    ) -> Result<BufferedResponse, ApiError> {
        let mut request = self.parse_request(&protocol, &body.bytes)?;

        let mut resolver = VersionResolver::new(principal, &self.models);
        if resolver.requires_load(&request.model_name, request.version) {
            self.reserve_waiting_memory(&mut body.memory_permit, request.estimate_record_bytes())?;
            Box::pin(resolver.load_version(&self.models, &request.model_name, request.version))
                .await?;
        }
        let mut memory =
            RequestMemory::untracked(&self.body_reader.memory_budget, &mut body.memory_permit);
        let version = match resolver.resolve_version(&request.model_name, request.version) {
            Ok(version) => version,
            Err(error) => return P::handle_unresolved_version(request, error, &mut memory),
        };

        self.encode_records(&mut request, version, &mut memory)?;

        match routing::select_scoring_thread(ScoringCost::estimate(version, &request.texts)) {
            Thread::Reactor => P::write_response(request, version, &mut memory),
            Thread::CpuPool => {
                let request = request.detach(&body.bytes);
                Box::pin(self.continue_on_cpu_pool::<P>(request, resolver, body)).await
            }
        }
    }

    /// Runs steps 2 to 6 for a large body, as one pool task unless a version must be loaded.
    async fn process_on_cpu_pool<P: Protocol>(
        self: &Arc<Self>,
        protocol: P,
        principal: Principal,
        body: &mut BufferedBody,
    ) -> Result<BufferedResponse, ApiError> {
        let process_body = move |executor: &Self, bytes: &[u8], memory: &mut RequestMemory<'_>| {
            let request = executor.parse_request(&protocol, bytes)?;
            let resolver = VersionResolver::new(principal, &executor.models);
            if resolver.requires_load(&request.model_name, request.version) {
                let request = request.detach(bytes);
                return Ok(PoolOutcome::AwaitingVersion { request, resolver });
            }
            executor
                .complete_on_pool_thread::<P>(request, &resolver, memory)
                .map(PoolOutcome::Completed)
        };
        match self.run_pool_task(body, process_body).await? {
            PoolOutcome::Completed(response) => Ok(response),
            PoolOutcome::AwaitingVersion {
                request,
                mut resolver,
            } => {
                self.reserve_waiting_memory(
                    &mut body.memory_permit,
                    request.estimate_record_bytes(),
                )?;
                resolver
                    .load_version(&self.models, &request.model_name, request.version)
                    .await?;
                self.continue_on_cpu_pool::<P>(request, resolver, body)
                    .await
            }
        }
    }

    /// Moves a request that is already parsed to the CPU pool, and completes it there.
    async fn continue_on_cpu_pool<P: Protocol>(
        self: &Arc<Self>,
        request: DetachedRequest<P::Options>,
        mut resolver: VersionResolver,
        body: &mut BufferedBody,
    ) -> Result<BufferedResponse, ApiError> {
        resolver.release_snapshot_guard();
        self.run_pool_task(body, move |executor, bytes, memory| {
            executor.complete_on_pool_thread::<P>(request.attach(bytes), &resolver, memory)
        })
        .await
    }

    /// Runs steps 3 to 6 on a pool thread. The requested version needs no further loading.
    fn complete_on_pool_thread<P: Protocol>(
        &self,
        mut request: ParsedRequest<'_, P::Options>,
        resolver: &VersionResolver,
        memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError> {
        let version = match resolver.resolve_version(&request.model_name, request.version) {
            Ok(version) => version,
            Err(error) => return P::handle_unresolved_version(request, error, memory),
        };
        self.encode_records(&mut request, version, memory)?;
        memory.reserve_bytes(estimate_scoring_bytes(version, &request.texts))?;
        P::write_response(request, version, memory)
    }

    #[inline]
    fn parse_request<'a, P: Protocol>(
        &self,
        protocol: &'a P,
        body: &'a [u8],
    ) -> Result<ParsedRequest<'a, P::Options>, ApiError> {
        let request = protocol.parse_request(body)?;
        self.limits.check_texts(&request.texts)?;
        Ok(request)
    }

    /// Replaces the records of `request`, if any remain, with the texts that `version` scores.
    #[inline]
    fn encode_records<Options>(
        &self,
        request: &mut ParsedRequest<'_, Options>,
        version: ResolvedVersion<'_>,
        memory: &mut RequestMemory<'_>,
    ) -> Result<(), ApiError> {
        if request.records.is_empty() {
            return Ok(());
        }
        memory.reserve_bytes(request.estimate_record_bytes())?;
        request.encode_records(&version.loaded_version.model)?;
        self.limits.check_texts(&request.texts)
    }

    /// Reserves `byte_count` bytes for a request that is about to wait.
    fn reserve_waiting_memory(
        &self,
        memory_permit: &mut MemoryPermit,
        byte_count: usize,
    ) -> Result<(), ApiError> {
        self.body_reader
            .memory_budget
            .reserve_bytes(memory_permit, byte_count)
    }

    /// Runs `task` on the CPU pool, with memory reserved for `body` and for its parsed form.
    async fn run_pool_task<T: Send + 'static>(
        self: &Arc<Self>,
        body: &mut BufferedBody,
        task: impl FnOnce(&Self, &[u8], &mut RequestMemory<'_>) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let queued_bytes = body.bytes.len().max(MIN_QUEUED_REQUEST_BYTES);
        self.reserve_waiting_memory(&mut body.memory_permit, queued_bytes)?;
        // The task owns the body, so the memory stays reserved if the client disconnects meanwhile.
        let mut owned_body = std::mem::take(body);
        let executor = Arc::clone(self);
        let reserve_and_run = move || {
            let BufferedBody {
                bytes,
                memory_permit,
            } = &mut owned_body;
            let mut memory =
                RequestMemory::tracked(&executor.body_reader.memory_budget, memory_permit);
            let result = memory
                .reserve_bytes(bytes.len() + estimate_parsing_bytes(bytes))
                .and_then(|()| task(&executor, bytes, &mut memory));
            (result, owned_body)
        };
        let result;
        (result, *body) = self.cpu_pool.run_task(reserve_and_run).await?;
        result
    }

    /// Runs `task`, which processes one text of `body`, on the thread that its cost calls for.
    ///
    /// This is step 5 alone, for a route that scores a text but does not return the prediction.
    pub async fn run_text_task<T: Send + 'static>(
        &self,
        body: &mut BufferedBody,
        text_bytes: usize,
        model: Option<&Model>,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, ApiError> {
        /// Covers the copies of a typical text and its scoring buffers.
        const WORKING_BYTES_PER_INPUT_BYTE: usize = 40;
        self.limits.check_text_length(0, text_bytes)?;
        let pattern_count = model.map_or(0, Model::pattern_count);
        match routing::select_single_text_thread(text_bytes, pattern_count) {
            Thread::Reactor => Ok(task()),
            Thread::CpuPool => {
                let required_bytes = body.bytes.len() + text_bytes * WORKING_BYTES_PER_INPUT_BYTE;
                self.reserve_waiting_memory(
                    &mut body.memory_permit,
                    required_bytes.max(MIN_QUEUED_REQUEST_BYTES),
                )?;
                self.cpu_pool.run_task(task).await
            }
        }
    }
}

/// Estimates what parsing allocates: a vector element per string, and a copy of escaped strings.
fn estimate_parsing_bytes(body: &[u8]) -> usize {
    let string_count = memchr::memchr_iter(b'"', body).count() / 2;
    let copied_bytes = memchr::memchr(b'\\', body).map_or(0, |_| body.len());
    2 * string_count * size_of::<JsonText>() + copied_bytes
}

/// Estimates the peak working memory of scoring `texts` one at a time.
fn estimate_scoring_bytes(version: ResolvedVersion<'_>, texts: &[JsonText<'_>]) -> usize {
    let model = &version.loaded_version.model;
    let max_bytes = texts
        .iter()
        .map(|text| model.estimate_memory_bytes(&text.0))
        .max();
    // Rules tokenize the text a second time.
    max_bytes.unwrap_or(0) * (1 + usize::from(version.has_rules()))
}

use std::any::Any;

use tokio_util::sync::CancellationToken;

/// Held until it is dropped or its process dies. It saves duplicate work and no more: what keeps a
/// sitting right is that its files are created only once.
#[derive(Debug)]
pub struct Lock {
    _guard: Box<dyn Any + Send + Sync>,
    lost: CancellationToken,
}

impl Lock {
    pub(crate) fn new(guard: impl Any + Send + Sync) -> Self {
        Self::until(CancellationToken::new(), guard)
    }

    pub(crate) fn until(lost: CancellationToken, guard: impl Any + Send + Sync) -> Self {
        Self { _guard: Box::new(guard), lost }
    }

    /// Ends if another process took the lock while the broker was out of reach.
    pub async fn lost(&self) {
        self.lost.cancelled().await;
    }
}

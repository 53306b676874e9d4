//! Catches what a device refuses, such as a shader that its compiler cannot take.

use wgpu::{Device, ErrorFilter, ErrorScopeGuard};

/// A span of calls to a device whose errors are caught. WebGPU reports an error only later, and meanwhile hands out objects that
/// draw nothing.
pub struct ErrorScope {
    // Scopes must end in the reverse order of their beginning, and fields are dropped from the top down.
    internal: ErrorScopeGuard,
    validation: ErrorScopeGuard,
}

impl ErrorScope {
    pub fn begin(device: &Device) -> Self {
        let validation = device.push_error_scope(ErrorFilter::Validation);
        Self { internal: device.push_error_scope(ErrorFilter::Internal), validation }
    }

    /// Ends the scope at once. The future gives the message of an error that was made within the scope.
    pub fn end(self) -> impl Future<Output = Result<(), String>> {
        let internal = self.internal.pop();
        let validation = self.validation.pop();
        async { internal.await.or(validation.await).map_or(Ok(()), |error| Err(error.to_string())) }
    }
}

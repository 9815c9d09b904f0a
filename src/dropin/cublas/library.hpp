// The application's own cuBLAS. A process may hold several versions, and a handle is good only in the one that made it.
#pragma once

namespace anygemm::dropin::cublas {

/// A call of one of our routines.
struct Entry {
  const char* name;  ///< It never expires.
  const void* caller;
};

/// What the caller would have reached without us, and the routines that read its handles.
struct Target {
  void* routine;
  void* get_stream;
  void* get_pointer_mode;
  void* get_math_mode;
  void* get_processor_target;
};

/// Ends the process if no cuBLAS is loaded, as the loader would have.
const Target& target_of(const Entry& entry);

/// Our routine in place of `routine`, which `caller` found in `library` under `name`; or `routine`, if we have none or
/// would pass that caller's calls on to another cuBLAS.
void* stand_in_for(void* library, const char* name, void* routine, const void* caller) noexcept;

/// The C library's `dlsym`, which hook.cpp hides.
using Dlsym = void*(void*, const char*) noexcept;
Dlsym* plain_dlsym() noexcept;

}  // namespace anygemm::dropin::cublas

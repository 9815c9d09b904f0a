// A process's pages: who has which, and how they reach the report.
#pragma once

#include "dropin/ledger_page.hpp"

namespace anygemm::dropin {

/// This TLS model makes it one load.
[[gnu::tls_model("initial-exec")]] ANYGEMM_API extern constinit thread_local Page* this_threads_page;

/// Takes over the page of a thread that has ended, or makes one. Null if no ledger is kept, or memory is lacking.
ANYGEMM_API Page* take_page() noexcept;

inline Page* own_page() noexcept { return this_threads_page != nullptr ? this_threads_page : take_page(); }

/// Writes what has been counted so far to the file of ANYGEMM_REPORT, if that is set. It is called at exit.
void write_report() noexcept;

}  // namespace anygemm::dropin

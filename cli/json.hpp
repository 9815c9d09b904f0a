// With --json, a run prints one of these documents on standard output.
#pragma once

#include <string>
#include <vector>

#include "commands.hpp"
#include "failure.hpp"
#include "results.hpp"

namespace anygemm::cli {

void print_json(const std::vector<DeviceInfo>& devices, const BenchRequest& request, const std::vector<BenchRow>& rows);
void print_json(const std::vector<DeviceInfo>& devices, const BenchRequest& request,
                const std::vector<GridBenchResult>& results);
void print_json(const GridExplanation& explanation);
void print_json(const MultiplyResult& result);
void print_json(const Product& product, const Explanation& explanation);
void print_json(const DeviceList& list);
void print_json(const Failure& failure);

/// An object with one member.
void print_json(const char* key, const std::string& text);

}  // namespace anygemm::cli

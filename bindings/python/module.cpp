// The names and signatures of `anygemm._core`. anygemm/_core.pyi has their types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "product.hpp"
#include "region.hpp"
#include "transform.hpp"

namespace anygemm::python {
namespace {

using nb::literals::operator""_a;
using Text = std::optional<std::string>;
using Norm = std::optional<std::string_view>;

void bind_errors(nb::module_& module) {
  PyObject* failure = PyErr_NewExceptionWithDoc(
      "anygemm.Error", "There is no such device, a device failed, or a result failed its check.", PyExc_RuntimeError,
      nullptr);
  module.attr("Error") = nb::handle(failure);
  const auto translate = [](const std::exception_ptr& thrown, void* otherwise) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      switch (error.status()) {
        case Status::invalid_argument:
        case Status::invalid_setting:
        case Status::not_present: return PyErr_SetString(PyExc_ValueError, error.what());
        case Status::out_of_memory: return PyErr_SetString(PyExc_MemoryError, error.what());
        default: return PyErr_SetString(static_cast<PyObject*>(otherwise), error.what());
      }
    }
  };
  nb::register_exception_translator(translate, failure);
}

void construct_venue(Venue* venue, const Text& devices, nb::handle memory, const Text& route, const Text& int8,
                     const Text& offload, std::optional<bool> verify) {
  Options options{.devices = devices, .verify = verify};
  if (!memory.is_none()) options.memory = parse_bytes(nb::str(memory).c_str(), "memory");
  if (route) options.route = parse_route(*route, "route");
  if (int8) options.int8 = parse_int8_kernel(*int8, "int8");
  if (offload) options.offload = parse_offload(*offload, "offload");
  new (venue) Venue(options);
}

void bind_devices(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "Device", "What a device says of itself. The CPU leaves the GPU's fields empty or 0.")
      .def_ro("backend", &DeviceInfo::backend)
      .def_ro("index", &DeviceInfo::index)
      .def_ro("name", &DeviceInfo::name)
      .def_ro("uuid", &DeviceInfo::uuid)
      .def_ro("pci", &DeviceInfo::pci)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def_ro("architecture", &DeviceInfo::architecture)
      .def_ro("processors", &DeviceInfo::processors)
      .def("__repr__",
           [](const DeviceInfo& x) { return fmt::format("<Device {}:{} {}>", x.backend, x.index, x.name); });
  module.def(
      "devices", [] { return inventory().devices; }, nb::call_guard<nb::gil_scoped_release>(),
      "The GPUs by index, then the CPU.");

  nb::class_<Venue>(module, "Context", "Devices and settings. One left out comes from its ANYGEMM_* variable.")
      .def("__init__", construct_venue, "devices"_a = nb::none(), nb::kw_only(), "memory"_a = nb::none(),
           "route"_a = nb::none(), "int8"_a = nb::none(), "offload"_a = nb::none(), "verify"_a = nb::none())
      .def_prop_ro("devices", [](const Venue& venue) { return venue.context().devices(); });
}

void bind_products(nb::module_& module) {
  nb::class_<Report>(module, "Report", "What a product did.")
      .def_ro("gpus", &Report::gpus)
      .def_prop_ro("route", [](const Report& x) { return name_of(x.route); })
      .def_ro("moduli", &Report::moduli)
      .def_ro("refused_entries", &Report::refused_entries)
      .def_ro("workspace_bytes", &Report::workspace_bytes)
      .def_ro("staged_bytes", &Report::staged_bytes)
      .def_ro("reason", &Report::reason)
      .def("__repr__",
           [](const Report& x) { return fmt::format("<Report {} GPUs, {}: {}>", x.gpus, name_of(x.route), x.reason); });
  module.def("matmul", matmul, "a"_a, "b"_a, "out"_a = nb::none(), nb::kw_only(), "context"_a = nb::none(),
             "a @ b, with the shapes of numpy.matmul, as the caller's kind of array.");
  module.def("gemm", gemm, "alpha"_a, "a"_a, "b"_a, "beta"_a, "c"_a, nb::kw_only(), "conj_a"_a = false,
             "conj_b"_a = false, "context"_a = nb::none(), "c = alpha * a @ b + beta * c, in place.");
}

void bind_transforms(nb::module_& module) {
  const auto bind = [&](const char* name, bool forward, bool real, const char* doc) {
    const auto call = [=](nb::handle x, nb::handle axes, Norm norm, nb::handle out, Venue* venue) {
      return transform({forward, real, axes, norm.value_or("backward")}, x, out, venue);
    };
    module.def(name, call, "x"_a, nb::kw_only(), "axes"_a = -1, "norm"_a = nb::none(), "out"_a = nb::none(),
               "context"_a = nb::none(), doc);
  };
  bind("fft", true, false, "The Fourier transform along one to three axes, as numpy.fft.fftn.");
  bind("ifft", false, false, "The inverse of fft.");
  bind("rfft", true, true, "The transform of a real signal, halved along the last of the axes, as numpy.fft.rfftn.");
  const auto irfft = [](nb::handle x, std::optional<Index> length, nb::handle axes, Norm norm, nb::handle out,
                        Venue* venue) {
    return transform({false, true, axes, norm.value_or("backward"), length}, x, out, venue);
  };
  module.def("irfft", irfft, "x"_a, "n"_a = nb::none(), nb::kw_only(), "axes"_a = -1, "norm"_a = nb::none(),
             "out"_a = nb::none(), "context"_a = nb::none(),
             "The inverse of rfft. n is the signal's length along the last of the axes; by default it is even.");
}

void bind_regions(nb::module_& module) {
  using nb::handle;
  nb::class_<RegionScope>(module, "region", "Keeps arrays on the device for the length of a `with` block.")
      .def(nb::init<handle, handle, handle, handle, handle, handle>(), nb::kw_only(), "in_"_a = nb::none(),
           "out"_a = nb::none(), "inout"_a = nb::none(), "create"_a = nb::none(), "present"_a = nb::none(),
           "context"_a = nb::none())
      .def("__enter__", &RegionScope::enter)
      .def("__exit__", [](RegionScope& scope, const nb::args& /*exception*/) { scope.exit(); });
  module.def("update_device", [](handle x) { update(x, true); }, "x"_a, "Copies part of a held array to the device.");
  module.def("update_host", [](handle x) { update(x, false); }, "x"_a, "Copies part of a held array back.");
  module.def("bytes_moved", bytes_moved, "The bytes that anygemm has copied to, from and between GPUs.");
}

}  // namespace
}  // namespace anygemm::python

NB_MODULE(_core, module) {
  // A context or a region may rightly live until the process ends.
  nanobind::set_leak_warnings(false);
  module.attr("__version__") = anygemm::version();
  anygemm::python::bind_errors(module);
  anygemm::python::bind_devices(module);
  anygemm::python::bind_products(module);
  anygemm::python::bind_transforms(module);
  anygemm::python::bind_regions(module);
}

"""AMD's names. Link rates: stas00/ml-engineering, network/README.md."""

from ncclbench.platforms.vendors.vendor import Gpu, Vendor

AMD = Vendor(
    name="amd",
    resource="amd.com/gpu",
    visible_devices="HIP_VISIBLE_DEVICES",
    library="librccl.so.1",
    driver_version_file="/sys/module/amdgpu/version",
    driver_version_label="amd.com/gpu.driver-version",
    product_label="amd.com/gpu.product-name",
    missing_collectives=("hypercube",),
    dra_driver="gpu.amd.com",
    driver_device="/dev/kfd",
    datatype_names={"f8e4m3": "fp8_e4m3", "f8e5m2": "fp8_e5m2"},
    gpus=(
        Gpu("MI300X", 448, is_in_a_mesh=True, target="gfx942"),
        Gpu("MI308X", 448, is_in_a_mesh=True, target="gfx942"),
        Gpu("MI300A", 384, is_in_a_mesh=True, target="gfx942"),
        Gpu("MI325X", 448, is_in_a_mesh=True, target="gfx942"),
        Gpu("MI350X", 535.5, is_in_a_mesh=True, target="gfx950"),
        Gpu("MI355X", 535.5, is_in_a_mesh=True, target="gfx950"),
    ),
)

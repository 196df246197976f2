// libnccl holds its own copy of the CUDA runtime, as local symbols that no preloading can replace.
// So the entry of each such function is overwritten in memory with a jump to its stand-in. This needs x86-64.
#include "standin.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#define JUMP_BYTES 13
#define PAGE_BYTES 4096ul

void *stand_in_for(const char *name) {
  static void *library;
  if (!library) {
    Dl_info self;
    dladdr(stand_in_for, &self);
    library = dlopen(self.dli_fname, RTLD_NOW);
  }
  return dlsym(library, name);
}

// A proxy thread that is given work would wait forever for a kernel.
static int give_the_proxy_no_work(void *communicator, void *operation, bool *is_needed) {
  if (is_needed) *is_needed = false;
  return 0;
}

static void *replacement_for(const char *name) {
  if (strcmp(name, "_Z15ncclProxySaveOpP8ncclCommP11ncclProxyOpPb") == 0) return give_the_proxy_no_work;
  if (strncmp(name, "cuda", 4) == 0 || strncmp(name, "__cuda", 6) == 0) return stand_in_for(name);
  return NULL;
}

static void write_jump(char *entry, void *target) {
  mprotect((void *)((size_t)entry & -PAGE_BYTES), 2 * PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC);
  memcpy(entry, "\x49\xbb", 2);  // mov r11, target
  memcpy(entry + 2, &target, 8);
  memcpy(entry + 10, "\x41\xff\xe3", 3);  // jmp r11
}

static void redirect_symbols(char *loaded_at, Elf64_Sym *symbols, size_t count, const char *names) {
  for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_size < JUMP_BYTES - 1) continue;
    void *target = replacement_for(names + symbol->st_name);
    if (target) write_jump(loaded_at + symbol->st_value, target);
  }
}

// Call this with dlopen's handle of libnccl, before any function of it.
void standin_redirect(void *nccl) {
  struct link_map *loaded;
  struct stat status;
  dlinfo(nccl, RTLD_DI_LINKMAP, &loaded);
  int descriptor = open(loaded->l_name, O_RDONLY);
  fstat(descriptor, &status);
  char *file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  Elf64_Ehdr *header = (void *)file;
  Elf64_Shdr *sections = (void *)(file + header->e_shoff);
  for (Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
    if (section->sh_type != SHT_SYMTAB) continue;
    redirect_symbols((char *)loaded->l_addr, (void *)(file + section->sh_offset), section->sh_size / sizeof(Elf64_Sym),
                     file + sections[section->sh_link].sh_offset);
  }
  munmap(file, status.st_size);
  close(descriptor);
}

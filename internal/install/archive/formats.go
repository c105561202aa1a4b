package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
)

const maxLinkTarget = 4096

var formats = map[string]func(f *os.File, add func(entry) error) error{
	"zip":     readZip,
	"tar":     func(f *os.File, add func(entry) error) error { return readTar(f, add) },
	"tar.gz":  readTarGzip,
	"tgz":     readTarGzip,
	"tar.bz2": readTarBzip2,
	"tbz2":    readTarBzip2,
}

func readZip(f *os.File, add func(entry) error) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	reader, err := zip.NewReader(f, info.Size())
	if err != nil {
		return err
	}
	if err := checkZip(reader.File); err != nil {
		return err
	}
	for _, file := range reader.File {
		if err := addZipped(file, add); err != nil {
			return err
		}
	}
	return nil
}

// checkZip refuses from the archive's own index, before anything fills the disk.
func checkZip(files []*zip.File) error {
	if len(files) > maxEntries {
		return errTooMany
	}
	var total uint64
	for _, file := range files {
		if total += min(file.UncompressedSize64, maxBytes+1); total > maxBytes {
			return errTooLarge
		}
	}
	return nil
}

func addZipped(file *zip.File, add func(entry) error) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	e := entry{name: file.Name, mode: file.Mode(), content: content}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget))
		if err != nil {
			return err
		}
		e.target = string(target)
	}
	return add(e)
}

func readTarGzip(f *os.File, add func(entry) error) error {
	plain, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	return readTar(plain, add)
}

func readTarBzip2(f *os.File, add func(entry) error) error { return readTar(bzip2.NewReader(f), add) }

func readTar(from io.Reader, add func(entry) error) error {
	reader := tar.NewReader(from)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeXGlobalHeader { // git archive's note of the commit
			continue
		}
		if err := add(entry{header.Name, header.FileInfo().Mode(), header.Linkname, header.Size, reader}); err != nil {
			return err
		}
	}
}
